"""From starting Python to the first answer, beside the imports that any LiteRT program needs."""

import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from edgesent.errors import EdgesentError
from edgesent.runtime import Interpreter

_IMPORTS = f"import numpy, {Interpreter.__module__}; print()"
_FIRST_ANSWER = "import sys, edgesent; print(edgesent.Classifier.load(sys.argv[1]).predict('good'))"


def cold_starts(models: Sequence[str | Path], rounds: int) -> tuple[float, list[float]]:
    """Median milliseconds for the imports alone, and for each model. The disk's cache is warm."""
    programs = [[_IMPORTS], *([_FIRST_ANSWER, str(model)] for model in models)]
    times = [[_seconds_to_first_line(program) for program in programs] for _ in range(rounds)]
    imports, *answers = (round(statistics.median(t) * 1e3, 1) for t in zip(*times, strict=True))
    return imports, answers


def _seconds_to_first_line(program: Sequence[str]) -> float:
    command, started = [sys.executable, "-Puc", *program], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        if not (process.stdout and process.stdout.readline()):
            raise EdgesentError(f"a new process gave no answer to: {' '.join(program)}")
        return time.perf_counter() - started
