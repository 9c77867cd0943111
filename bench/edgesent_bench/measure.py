"""The benchmark: text to label on one thread, with the contestants taking turns."""

import logging
import math
import statistics
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import cycle, islice
from typing import Any

import numpy as np

from edgesent.errors import DataError
from edgesent.examples import Examples
from edgesent.labels import class_indices
from edgesent.limits import MAX_TEXT_CHARACTERS
from edgesent.metrics import wilson_interval
from edgesent_bench.contestants import Contestant, Entry
from edgesent_bench.host import processor
from edgesent_bench.worker import Timings, Worker, label_each, memory, time_texts

log = logging.getLogger(__name__)

_MIN_TIMED, _MAX_TIMED = 500, 2_000
_MAX_TURN_SECONDS = 2.0
# Short enough to fit 10,000 under the limit on characters, and one token each in English.
_SHORT_WORDS = ("it", "was", "a", "good", "day", "but", "the", "end", "is", "bad")
_TEXTS_BY_LENGTH = {
    **{n: " ".join(islice(cycle(_SHORT_WORDS), n)) for n in (1, 10, 100, 1_000, 10_000)},
    MAX_TEXT_CHARACTERS: "".join(islice(cycle("!?.,;"), MAX_TEXT_CHARACTERS)),
}


def measure(entries: Sequence[Entry], rounds: int) -> list[dict[str, Any]]:
    """Accuracy takes every labelled row, and timing an even sample of them."""
    with ExitStack() as stack:
        results, samples = {}, {}
        for contestant, examples in entries:
            worker = stack.enter_context(Worker(contestant))
            accuracy, seconds_a_text = _warm_up(worker, examples)
            results[worker] = _identity(contestant) | accuracy
            samples[worker] = _sample(examples.texts, int(_MAX_TURN_SECONDS / seconds_a_text))
        log.info("timing %d rounds", rounds)
        for worker, timings in _take_turns(samples, rounds).items():
            results[worker] |= _summary(timings) | worker.run(memory, ()) | {"lengths": []}

        log.info("timing texts of each length")
        readers = [worker for worker in results if worker.contestant.reads_long_texts]
        # Shortest first, so that the peak so far is each length's own.
        for tokens, text in _TEXTS_BY_LENGTH.items():
            copies = [text] * min(math.ceil(2_000 / tokens), 100)
            for worker, timings in _take_turns(dict.fromkeys(readers, copies), rounds).items():
                figures = _summary(timings) | worker.run(memory, ())
                del figures["round_means_us"]
                results[worker]["lengths"].append({"tokens": tokens, **figures})
    return list(results.values())


def measure_briefly(contestant: Contestant, texts: list[str]) -> dict[str, Any]:
    with Worker(contestant) as worker:
        _, timed = (worker.run(time_texts, _sample(texts, _MIN_TIMED)) for _ in range(2))
        return {"processor": processor(), **_summary([timed]), **worker.run(memory, ())}


def percentiles(seconds: Any) -> dict[str, float]:
    return {f"p{n}_us": round(float(np.percentile(seconds, n)) * 1e6, 1) for n in (50, 95, 99)}


def _identity(contestant: Contestant) -> dict[str, Any]:
    size = contestant.path.stat().st_size
    return {"name": contestant.name, "route": contestant.route, "bytes": size, **contestant.facts}


def _warm_up(worker: Worker, examples: Examples) -> tuple[dict[str, Any], float]:
    """Its accuracy, if the labels are its own, and about how long a text takes it."""
    worker.run(label_each, examples.texts[:1])  # this loads it
    started = time.perf_counter()
    answers = worker.run(label_each, examples.texts)
    seconds_a_text = (time.perf_counter() - started) / len(answers)
    contestant = worker.contestant
    try:
        truth = class_indices(examples.labels, contestant.labels)
    except DataError as error:
        log.info("%s gets no accuracy: %s", contestant.name, error)
        truth = []
    if not truth or not contestant.has_true_labels:
        return {"accuracy": None}, seconds_a_text
    right = sum(a == contestant.labels[at] for a, at in zip(answers, truth, strict=True))
    interval = wilson_interval(right, len(truth))
    return {"accuracy": right / len(truth), "accuracy_interval": interval}, seconds_a_text


def _sample(texts: list[str], affordable: int) -> list[str]:
    """Evenly spread over the lengths, so that a smaller sample has the same mean length."""
    size = min(max(affordable, 20), _MAX_TIMED)
    if len(texts) <= size:
        return texts * max(min(size, _MIN_TIMED) // len(texts), 1)
    by_length = sorted(range(len(texts)), key=lambda at: len(texts[at]))
    chosen = (by_length[int((n + 0.5) * len(texts) / size)] for n in range(size))
    return [texts[at] for at in sorted(chosen)]


def _take_turns(texts: Mapping[Worker, list[str]], rounds: int) -> dict[Worker, list[Timings]]:
    timings: dict[Worker, list[Timings]] = {worker: [] for worker in texts}
    for worker in list(texts) * rounds:
        timings[worker].append(worker.run(time_texts, texts[worker]))
    return timings


def _summary(rounds: Sequence[Timings]) -> dict[str, Any]:
    """Means are the median round's, so that one disturbed round does not move them."""
    whole = np.array([timings.whole for timings in rounds])
    means = (whole.mean(axis=1) * 1e6).round(1).tolist()
    together = [t.together * 1e6 / whole.shape[1] for t in rounds if t.together is not None]
    tokenizing = np.array([timings.tokenizing for timings in rounds])
    return {
        "texts": whole.shape[1],
        "mean_us": round(statistics.median(means), 1),
        "round_means_us": means,
        **percentiles(whole),
        "tokenizing": percentiles(tokenizing),
        "inference": percentiles(whole - np.median(tokenizing, axis=0)),
        "batched_us": round(statistics.median(together), 1) if together else None,
    }
