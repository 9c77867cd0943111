"""Times `edgesent ensemble serve` on an English ensemble, beside another commit's."""

import argparse
import os
import shutil
import subprocess
import time
from contextlib import ExitStack
from dataclasses import astuple
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from edgesent.files import write_json
from edgesent.mqtt.client import Client
from edgesent_bench.bundled import bundled_texts
from edgesent_bench.processes import EDGESENT, Mosquitto, Process
from edgesent_bench.records import RECORDS
from recipes.speed_tables import Server, ServingRecord, markdown, renew_pages, serving_table
from recipes.steps import run

_ROOT = Path(__file__).parents[1]
_SHORT_TEXTS = bundled_texts("en").texts
_LONG_TEXTS = [" ".join(_SHORT_TEXTS[start:]) for start in range(5)]


def recipe(arguments: argparse.Namespace) -> None:
    with TemporaryDirectory() as scratch:
        earlier = _checked_out(arguments.against, Path(scratch))
        turns = [_serve(arguments.model, tree) for tree in [earlier, _ROOT] * arguments.rounds]
    before, now = (_medians([server for server, _ in turns[at::2]]) for at in (0, 1))
    gap = max(abs(old - new) for old, new in zip(turns[0][1], turns[1][1], strict=True))
    record = ServingRecord(arguments.against, before, now, gap)
    print(markdown(serving_table(record)))
    write_json(RECORDS / "serving.json", record)
    renew_pages()


def _checked_out(commit: str, folder: Path) -> Path:
    archive = folder / "tree.tar"
    subprocess.run(["git", "-C", _ROOT, "archive", "--output", archive, commit], check=True)
    shutil.unpack_archive(archive, folder)
    return folder


def _serve(model: Path, tree: Path) -> tuple[Server, list[float]]:
    """Starts the code in `tree`. Returns its figures, and every score that it gave."""
    sources = {str(package.parents[1]) for package in tree.glob("*/edgesent*/__init__.py")}
    scores: list[float] = []
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        url = stack.enter_context(Mosquitto(Path(scratch))).url
        command = [*EDGESENT, "ensemble", "serve", "--model", model, "--broker", url, "--name", "s"]
        server = Process(command, Path(scratch, "s.log"), {"PYTHONPATH": os.pathsep.join(sources)})
        started = time.perf_counter()
        stack.enter_context(server).wait_for_output(" answers on ")
        start = time.perf_counter() - started, _processor_seconds(server)
        client = stack.enter_context(Client(url, "s", timeout=60))

        def ask(text: str) -> float:
            asked = time.perf_counter()
            scores.extend(client.ask(text)["scores"].values())
            return (time.perf_counter() - asked) * 1e3

        short = list(map(ask, _SHORT_TEXTS * 4))
        short_processor_ms = (_processor_seconds(server) - start[1]) * 1e3 / len(short)
        long_ms = median(map(ask, _LONG_TEXTS))
        figures = *start, median(short), short_processor_ms, long_ms, server.resident_mib()
        return Server(*figures), scores


def _processor_seconds(server: Process) -> float:
    times = psutil.Process(server.process.pid).cpu_times()
    return float(times.user + times.system)


def _medians(servers: list[Server]) -> Server:
    return Server(*(round(median(each), 2) for each in zip(*map(astuple, servers), strict=True)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m recipes.serving", description=__doc__)
    parser.add_argument("model", type=Path, metavar="DIR", help="from `edgesent ensemble train`")
    parser.add_argument("--against", required=True, metavar="COMMIT")
    parser.add_argument("--rounds", type=int, default=3, help="default: %(default)s")
    run(parser, recipe)
