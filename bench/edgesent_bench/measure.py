"""The benchmark: text to label on one thread, with the contestants taking turns."""

import platform
import re
import statistics
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import metadata
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from edgesent import __version__
from edgesent.examples import Examples
from edgesent.labels import class_indices
from edgesent.limits import MAX_TEXT_CHARACTERS
from edgesent_bench.contestants import Contestant
from edgesent_bench.worker import Worker, label_each, memory, time_each, time_together

FORMAT_VERSION = 1

Round = tuple[list[float], float | None]
"""Seconds for each text alone, and for all of them in one call."""

_MOST_TEXTS = 2_000
_LONG_TEXT_REPEATS = 5
# Short enough to fit 10,000 under the limit on characters, and one token each in English.
_SHORT_WORDS = ("it", "was", "a", "good", "day", "but", "the", "end", "is", "bad")
_LONG_TEXTS = {
    **{f"{n:,} words": " ".join(islice(cycle(_SHORT_WORDS), n)) for n in (100, 1_000, 10_000)},
    f"{MAX_TEXT_CHARACTERS:,} signs": "".join(islice(cycle("!?.,;"), MAX_TEXT_CHARACTERS)),
}


def bundled_texts() -> Examples:
    return Examples(Path(__file__).with_name("texts.txt").read_text("utf-8").splitlines())


def measure(contestants: Sequence[Contestant], examples: Examples, rounds: int) -> dict[str, Any]:
    """Accuracy takes every labelled row. Timing takes an even sample of at most 2,000."""
    texts = examples.texts[:: -(-len(examples) // _MOST_TEXTS)]
    with ExitStack() as stack:
        workers = [stack.enter_context(Worker(contestant)) for contestant in contestants]
        # Labelling comes first, and warms each contestant up.
        accuracy = {worker: _accuracy(worker, examples) for worker in workers}
        timings: dict[Worker, list[Round]] = {worker: [] for worker in workers}
        for worker in workers * rounds:
            timings[worker].append((worker.run(time_each, texts), worker.run(time_together, texts)))
        results = [
            {
                "name": worker.contestant.name,
                "route": worker.contestant.route,
                "bytes": worker.contestant.path.stat().st_size,
                "parameters": worker.contestant.parameters,
                "accuracy": accuracy[worker],
                **_summarize(timings[worker]),
                **worker.run(memory, ()),
                "long_texts": _long_texts(worker),
            }
            for worker in workers
        ]
    return {
        "format": FORMAT_VERSION,
        "machine": _machine(),
        "texts": len(texts),
        "rounds": rounds,
        "results": results,
    }


def _accuracy(worker: Worker, examples: Examples) -> float | None:
    classes = worker.contestant.labels
    truth = class_indices(examples.labels, classes)
    answers = worker.run(label_each, examples.texts)
    if not truth:
        return None
    return statistics.mean(a == classes[at] for a, at in zip(answers, truth, strict=True))


def _summarize(rounds: Sequence[Round]) -> dict[str, float | None]:
    """Means are the median round's, so that one disturbed round does not move them."""
    each = np.array([seconds for seconds, _ in rounds]) * 1e6
    together = [seconds * 1e6 / each.shape[1] for _, seconds in rounds if seconds is not None]
    return {
        "mean_us": round(float(np.median(each.mean(axis=1))), 1),
        **{f"p{share}_us": round(float(np.percentile(each, share)), 1) for share in (50, 95, 99)},
        "batched_us": round(statistics.median(together), 1) if together else None,
    }


def _long_texts(worker: Worker) -> dict[str, dict[str, Any]]:
    """Shortest first, so that the peak so far is each text's own."""
    if worker.contestant.route == "stock":
        return {}  # it would read only the start
    results = {}
    for name, text in _LONG_TEXTS.items():
        seconds = statistics.median(worker.run(time_each, [text] * _LONG_TEXT_REPEATS))
        results[name] = {"ms": round(seconds * 1e3, 2), **worker.run(memory, ())}
    return results


def _machine() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    described = cpuinfo.read_text() if cpuinfo.exists() else ""
    # A Pi ends the file with its own name.
    names = re.findall(r"^(?:Model|model name)\s*: (.+)", described, re.MULTILINE)
    packages = {"ai-edge-litert", "tflite-runtime", "onnxruntime", "tensorflow", "numpy"}
    installed = {d.name.replace("_", "-"): d.version for d in metadata.distributions()}
    return {
        "processor": names[-1] if names else platform.processor(),
        "architecture": platform.machine(),
        "system": platform.system(),
        "versions": {
            "python": platform.python_version(),
            "edgesent": __version__,
            **{name: installed[name] for name in sorted(packages & installed.keys())},
        },
    }
