"""The time from text to label on one thread. Candidates take turns, so they get the same load."""

import logging
import math
import os
import statistics
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import cycle, islice

import numpy as np
from numpy.typing import ArrayLike

from edgesent.examples import Examples
from edgesent.limits import MAX_TEXT_CHARACTERS
from edgesent_bench.results.benchmark import LengthTiming, Measurement, Percentiles, Score, Timing
from edgesent_bench.timing.accuracy import score
from edgesent_bench.timing.candidates import Candidate
from edgesent_bench.timing.worker import Round, Worker, memory_mib, score_texts, time_texts

log = logging.getLogger(__name__)

_MIN_TEXTS, _MAX_TEXTS = 500, 2_000
_MAX_TURN_SECONDS = 2.0
# Short enough to fit 10,000 under the limit on characters, and one token each in English.
_SHORT_WORDS = ("it", "was", "a", "good", "day", "but", "the", "end", "is", "bad")
# Shortest first, so that the peak memory so far belongs to the length just timed.
_TEXTS_BY_LENGTH = {
    **{n: " ".join(islice(cycle(_SHORT_WORDS), n)) for n in (1, 10, 100, 1_000, 10_000)},
    MAX_TEXT_CHARACTERS: "".join(islice(cycle("!?.,;"), MAX_TEXT_CHARACTERS)),
}


def measure(
    entries: Sequence[tuple[Candidate, Examples]], rounds: int, with_lengths: bool = True
) -> list[Measurement]:
    """Accuracy takes every labelled row, and timing takes an even sample of them."""
    with ExitStack() as stack:
        scores, samples = {}, {}
        for candidate, examples in entries:
            worker = stack.enter_context(Worker(candidate))
            scores[worker], samples[worker] = _warm_up(worker, examples)
        log.info("timing %d rounds", rounds)
        timings = _take_turns(samples, rounds)
        readers = [worker for worker in samples if worker.candidate.reads_long_texts]
        lengths = _time_lengths(readers, rounds) if with_lengths else {}
    return [
        Measurement(
            **vars(worker.candidate.description),
            **vars(scores[worker]),
            **vars(timings[worker]),
            lengths=lengths.get(worker, []),
        )
        for worker in samples
    ]


def time_model(model: str | os.PathLike[str], texts: list[str]) -> Timing:
    """One short round of one model, after a warm-up."""
    with Worker(Candidate.of_model(model)) as worker:
        sample = _sample(texts, _MIN_TEXTS)
        worker.run(time_texts, sample)
        return _summarize(worker, [worker.run(time_texts, sample)])


def percentiles(seconds: ArrayLike) -> Percentiles:
    return Percentiles(*(np.percentile(np.asarray(seconds), (50, 95, 99)) * 1e6).round(1).tolist())


def _warm_up(worker: Worker, examples: Examples) -> tuple[Score, list[str]]:
    """Its accuracy, and as many texts as it can label in one turn."""
    worker.run(score_texts, examples.texts[:1])  # this loads it
    started = time.perf_counter()
    scores = worker.run(score_texts, examples.texts)
    rate = len(scores) / (time.perf_counter() - started)
    sample = _sample(examples.texts, int(rate * _MAX_TURN_SECONDS))
    return score(worker.candidate.labels, scores, examples.labels), sample


def _sample(texts: list[str], size: int) -> list[str]:
    """Evenly spread over the lengths, so that a smaller sample has the same mean length."""
    size = min(max(size, 20), _MAX_TEXTS)
    if len(texts) <= size:
        return texts * max(min(size, _MIN_TEXTS) // len(texts), 1)
    by_length = sorted(range(len(texts)), key=lambda at: len(texts[at]))
    chosen = (by_length[int((n + 0.5) * len(texts) / size)] for n in range(size))
    return [texts[at] for at in sorted(chosen)]


def _time_lengths(workers: Sequence[Worker], rounds: int) -> dict[Worker, list[LengthTiming]]:
    log.info("timing texts of each length")
    lengths: dict[Worker, list[LengthTiming]] = {worker: [] for worker in workers}
    for tokens, text in _TEXTS_BY_LENGTH.items():
        copies = [text] * min(math.ceil(2_000 / tokens), 100)
        for worker, timing in _take_turns(dict.fromkeys(workers, copies), rounds).items():
            lengths[worker].append(LengthTiming(tokens=tokens, **vars(timing)))
    return lengths


def _take_turns(texts: Mapping[Worker, list[str]], rounds: int) -> dict[Worker, Timing]:
    timed: dict[Worker, list[Round]] = {worker: [] for worker in texts}
    for worker in list(texts) * rounds:
        timed[worker].append(worker.run(time_texts, texts[worker]))
    return {worker: _summarize(worker, timed[worker]) for worker in texts}


def _summarize(worker: Worker, rounds: Sequence[Round]) -> Timing:
    """Means are those of the median round, so that one disturbed round does not move them."""
    whole, tokenizing = np.array([r.whole for r in rounds]), [r.tokenizing for r in rounds]
    means = (whole.mean(axis=1) * 1e6).round(1).tolist()
    resident_mib, peak_mib = worker.run(memory_mib)
    return Timing(
        texts=whole.shape[1],
        mean_us=round(statistics.median(means), 1),
        round_means_us=means,
        round_processor_us=[round(r.processor * 1e6 / len(r.whole), 1) for r in rounds],
        **vars(percentiles(whole)),
        tokenizing=percentiles(tokenizing),
        inference=percentiles(whole - np.median(tokenizing, axis=0)),
        batched_us=_median_us([r.batched for r in rounds]),
        batched_processor_us=_median_us([r.batched_processor for r in rounds]),
        resident_mib=resident_mib,
        peak_mib=peak_mib,
    )


def _median_us(seconds: Sequence[float | None]) -> float | None:
    known = [each for each in seconds if each is not None]
    return round(statistics.median(known) * 1e6, 1) if known else None
