"""A contestant in a process of its own, so that its memory is its own too."""

import multiprocessing
import os
import re
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import psutil

from edgesent.errors import EdgesentError
from edgesent_bench.contestants import Contestant, Labeller

Result = TypeVar("Result")

_MIB = 1 << 20


class Worker:
    def __init__(self, contestant: Contestant) -> None:
        self.contestant = contestant
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(contestant, far_end), daemon=True)
        self._process.start()
        far_end.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()

    def run(
        self, task: Callable[[Labeller, Sequence[str]], Result], texts: Sequence[str]
    ) -> Result:
        try:
            self._pipe.send((task, texts))
            result: Result | Exception = self._pipe.recv()
        except (EOFError, OSError):
            raise EdgesentError(f"the process that ran {self.contestant.name} died") from None
        if isinstance(result, Exception):
            raise result
        return result


def _serve(contestant: Contestant, pipe: Connection) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the runtimes greet it
    labeller = None
    while True:
        task, texts = pipe.recv()
        try:
            labeller = labeller or contestant.load()
            pipe.send(task(labeller, texts))
        except Exception as error:
            pipe.send(error)


def label_each(labeller: Labeller, texts: Sequence[str]) -> list[str]:
    return [labeller.one(text) for text in texts]


class Timings(NamedTuple):
    """Seconds: for each text alone, for tokenizing each, and for all of them in one call."""

    whole: list[float]
    tokenizing: list[float]
    together: float | None


def time_texts(labeller: Labeller, texts: Sequence[str]) -> Timings:
    whole = [_seconds(labeller.one, text) for text in texts]
    tokenizing = [_seconds(labeller.tokenize, text) for text in texts]
    return Timings(whole, tokenizing, _seconds(labeller.many, texts) if labeller.many else None)


def _seconds(function: Callable[[Any], object], argument: object) -> float:
    started = time.perf_counter()
    function(argument)
    return time.perf_counter() - started


def memory(*_: object) -> dict[str, Any]:
    """The peak is Linux's count since this process began; `getrusage` would add its parent's."""
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return {
        "resident_mib": round(psutil.Process().memory_info().rss / _MIB, 1),
        "peak_mib": round(int(peak[1]) * 1024 / _MIB, 1) if peak else None,
    }
