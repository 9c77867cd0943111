import os
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest

from edgesent_bench.processes import find_program

EDGESENT = [sys.executable, "-m", "edgesent_cli"]


def require(program, hint):
    """The program's path. Without it the test skips, except in CI, where it fails."""
    path = find_program(program)
    if path is None:
        _missing(program, hint)
    return path


def require_module(name, hint):
    if find_spec(name) is None:
        _missing(name, hint)


def _missing(name, hint):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is missing: {hint}")


def output_of(*command, **options):
    done = subprocess.run(
        [str(part) for part in command], capture_output=True, text=True, timeout=600, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result
