"""Times a command. It starts from this small process, since its peak memory counts its parent's."""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Usage:
    seconds: float
    processor_seconds: float
    peak_mib: int
    """Of the command's largest process."""


def timed(command: Sequence[object], stdin: Path | None = None) -> Usage:
    launcher = [sys.executable, "-P", __file__, *map(str, command)]
    piped = stdin.read_bytes() if stdin else b""
    done = subprocess.run(launcher, input=piped, stdout=subprocess.PIPE, check=True)
    return Usage(*json.loads(done.stdout))


def _launch(command: Sequence[str]) -> None:
    started = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    seconds, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(done.stderr)
    print([round(seconds, 2), round(used.ru_utime + used.ru_stime, 2), used.ru_maxrss >> 10])


if __name__ == "__main__":
    _launch(sys.argv[1:])
