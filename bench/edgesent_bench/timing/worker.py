"""Runs a candidate in a process of its own, so that its memory can be measured alone."""

import os
import pickle
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import psutil

from edgesent.errors import EdgesentError
from edgesent_bench.timing.candidates import Candidate, Predictor

T = TypeVar("T")

_MIB = 1 << 20


class Worker:
    def __init__(self, candidate: Candidate) -> None:
        self.candidate = candidate
        # `multiprocessing` would import the caller's script, and all that it imports, in the child.
        self._process: Any = subprocess.Popen(
            [sys.executable, "-Pc", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()

    def run(self, task: Callable[[Predictor, Sequence[str]], T], texts: Sequence[str] = ()) -> T:
        try:
            pickle.dump((self.candidate, task, texts), self._process.stdin)
            self._process.stdin.flush()
            result: T | Exception = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            name = self.candidate.description.name
            raise EdgesentError(f"the process that ran {name} died") from None
        if isinstance(result, Exception):
            raise result
        return result


def serve() -> None:
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a runtime prints must not mix with the results
    predictor = None
    while True:
        candidate, task, texts = pickle.load(sys.stdin.buffer)
        try:
            predictor = predictor or candidate.load()
            result = task(predictor, texts)
        except Exception as error:
            result = error
        pickle.dump(result, results)
        results.flush()


def score_texts(predictor: Predictor, texts: Sequence[str]) -> list[list[float]]:
    return list(map(predictor.scores, texts))


class Round(NamedTuple):
    """Seconds for each text alone, for tokenizing each, and a text's share of one batch."""

    whole: list[float]
    processor: float
    """The sum of `whole` in processor time, which leaves out the waits for other programs."""
    tokenizing: list[float]
    batched: float | None = None
    batched_processor: float | None = None


def time_texts(predictor: Predictor, texts: Sequence[str]) -> Round:
    started = time.process_time()
    one_by_one = (
        [_seconds(predictor.label, text) for text in texts],
        time.process_time() - started,
        [_seconds(predictor.tokenize, text) for text in texts],
    )
    if not predictor.label_batch:
        return Round(*one_by_one)
    started = time.process_time()
    batch = _seconds(predictor.label_batch, texts)
    return Round(*one_by_one, batch / len(texts), (time.process_time() - started) / len(texts))


def _seconds(function: Callable[[Any], object], argument: object) -> float:
    started = time.perf_counter()
    function(argument)
    return time.perf_counter() - started


def memory_mib(*_: object) -> tuple[float, float | None]:
    """Resident now, and at the peak. The peak from `getrusage` would include the parent's."""
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    resident = round(psutil.Process().memory_info().rss / _MIB, 1)
    return resident, round(int(peak[1]) * 1024 / _MIB, 1) if peak else None
