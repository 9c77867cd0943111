"""Times each command, as a user runs it, on a usual input and on one of ten times the size."""

import argparse
import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import datetime, timedelta
from itertools import chain, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from edgesent import modelfile
from edgesent.files import write_json
from edgesent.tables import Table, typed_row
from edgesent.tables.registry import write_table
from edgesent_bench.processes import EDGESENT, AgentProcess, Mosquitto
from edgesent_bench.records import RECORDS
from edgesent_bench.soak.pushes import changed_copy
from recipes.sources import Labelled, written_rows
from recipes.speed_tables import Command, CommandsRecord, renew_pages
from recipes.steps import run
from recipes.timed import Usage, timed

_ENGLISH = ("en_hospitality", "en_shops", "en_services", "en_transport", "en_tweets")
_OTHERS = tuple(f"{language}_feedback" for language in ("de", "es", "fr", "nl", "pt", "zh"))
_FORMATS = {"CSV": "csv", "JSON Lines": "jsonl", "JSON": "json", "Excel": "xlsx"}
_FORMATS |= {"Parquet": "parquet"}
_ROWS, _CHARACTERS, _TEXTS_OF_A_REQUEST, _DEVICES = 10_000, 5_000, 100, 1

_Measured = Iterator[tuple[str, str, Usage]]
"""The name of each job, the size of its input, and what it used."""


def recipe(_: argparse.Namespace) -> None:
    usual, tenfold = _measure(1), _measure(10)
    pairs = zip(usual, tenfold, strict=True)
    record = CommandsRecord([Command(*small, large[-1]) for small, large in pairs])
    write_json(RECORDS / "commands.json", record)
    renew_pages()


def _measure(scale: int) -> list[tuple[str, str, Usage]]:
    measured = []
    with TemporaryDirectory() as scratch:
        for name, size, usage in chain(
            _texts(_CHARACTERS * scale),
            _files(Path(scratch), _ROWS * scale),
            _mqtt(Path(scratch), _TEXTS_OF_A_REQUEST * scale, _DEVICES * scale),
        ):
            print(f"{name}, {size}: {usage}")
            measured.append((name, size, usage))
    return measured


def _texts(characters: int) -> _Measured:
    text = ". ".join(text for text, _ in _comments(_ENGLISH, characters))[:characters]
    size = f"{characters:,} characters"
    yield "`predict TEXT`", size, _edgesent("predict", text)
    yield "`predict TEXT --parts`", size, _edgesent("predict", text, "--parts")


def _files(folder: Path, rows: int) -> _Measured:
    def score(file: Path, *options: str) -> Usage:
        out = file.with_stem("scored")
        return _edgesent("predict", "--file", file, "--out", out, "--force", *options)

    size, english = f"{rows:,} rows", _comments(_ENGLISH, rows)
    (lines := folder / "lines.txt").write_text("".join(f"{t}\n" for t, _ in english), "utf-8")
    yield "`predict`, from a pipe", size, _edgesent("predict", stdin=lines)
    for name, suffix in _FORMATS.items():
        yield f"`predict --file`, {name}", size, score(_export(english, folder / f"en.{suffix}"))
    mixed = _export(_comments((_ENGLISH[0], *_OTHERS), rows), folder / "mixed.csv")
    yield "CSV, in seven languages", size, score(mixed)
    yield "CSV, with `--model en`", size, score(folder / "en.csv", "--model", "en")
    yield "CSV, with `--parts`", size, score(folder / "en.csv", "--parts")
    digest = "digest", folder / "scored.csv", "--by", "branch", "--out", folder / "digest.html"
    yield "`digest` of that", size, _edgesent(*digest)
    yield "`evaluate`", size, _edgesent("evaluate", folder / "en.csv")


def _mqtt(folder: Path, texts: int, devices: int) -> _Measured:
    """The figures are the command's own. The broker and the agents are other processes."""
    fleet, size = ("--fleet", folder / "fleet"), f"{devices} device{'s' * (devices > 1)}"
    model = changed_copy(modelfile.read("en"), folder / "new.tflite", name="new").path
    with ExitStack() as stack:
        url = stack.enter_context(Mosquitto(folder)).url
        _edgesent("fleet", "init", folder / "fleet", "--broker", url)
        for name in (f"till-{number}" for number in range(devices)):
            _edgesent("fleet", "issue", name, "--device", *fleet, "--out", folder / name)
            config = "--config", folder / name / "edgesent.toml"
            stack.enter_context(AgentProcess(folder, url, *config, name=name)).wait_online()
        ask = "ask", *(text for text, _ in _comments(_ENGLISH, texts)), "--name", "till-0"
        yield "`ask`", f"{texts:,} texts", _edgesent(*ask, *fleet)
        yield "`status`", size, _edgesent("status", *fleet)
        yield "`fleet push` of `en`", size, _edgesent("fleet", "push", model, *fleet)


def _comments(files: Sequence[str], count: int) -> list[Labelled]:
    rows = [row for file in files for row in written_rows(file) if not row[0].startswith("-")]
    return list(islice(cycle(random.Random(0).sample(rows, len(rows))), count))


def _export(comments: Sequence[Labelled], path: Path) -> Path:
    """A year of a feedback form's answers."""
    start, step = datetime(2025, 1, 1), timedelta(seconds=365 * 86_400 // len(comments))
    rows = (
        typed_row(at, [at, start + at * step, f"branch {at % 7}", text, label])
        for at, (text, label) in enumerate(comments)
    )
    columns = ["id", "date", "branch", "comment", "label"]
    write_table(Table(path.name, columns, rows, is_json_document=True), path)
    return path


def _edgesent(*arguments: object, stdin: Path | None = None) -> Usage:
    return timed([*EDGESENT, *arguments], stdin)


if __name__ == "__main__":
    run(argparse.ArgumentParser(prog="python -m recipes.commands", description=__doc__), recipe)
