import time
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from edgesent.errors import EdgesentError
from edgesent_bench.soak import pushes
from edgesent_bench.soak.trials import TRIALS, Setup
from edgesent_cli.console import print_json


def run(arguments: Namespace) -> None:
    trials = TRIALS | pushes.TRIALS
    if unknown := set(arguments.trials) - trials.keys():
        raise EdgesentError(f"there is no trial {min(unknown)!r}, only {', '.join(trials)}")
    failed = []
    for name in arguments.trials or TRIALS:
        started = time.monotonic()
        with TemporaryDirectory() as folder:
            figures = trials[name](Setup(Path(folder), arguments.model, arguments.percent))
        figures["seconds"] = round(time.monotonic() - started)
        if not figures["passed"]:
            failed.append(name)
        if arguments.json:
            print_json({"trial": name, **figures})
        else:
            verdict = "passed" if figures.pop("passed") else "FAILED"
            shown = (f"{key.replace('_', ' ')} {value:,}" for key, value in figures.items())
            print(f"{name} {verdict}: {'; '.join(shown)}", flush=True)
    if failed:
        raise EdgesentError(f"failed: {', '.join(failed)}")
