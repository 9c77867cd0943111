"""The folder that `build` writes. A device can read it, and needs no training packages for that."""

import random
from pathlib import Path
from typing import Any

import dacite
import orjson

from edgesent.errors import DataError, EdgesentError
from edgesent.files import write_atomically, write_json
from edgesent.formats import migrate
from edgesent_bench.results.loading import from_json
from edgesent_workflows.report.figures import FORMAT_VERSION, Report
from edgesent_workflows.report.page import render

MODEL, PAGE, FIGURES, RUN, TWIN = "model.tflite", "report.html", "report.json", "run", "normal"
TWIN_MODEL, TWIN_RUN, _TEXTS = f"{TWIN}/{MODEL}", f"{TWIN}/{RUN}", f"{TWIN}/texts.json"

# --force replaces these folders whole, so they must be ours.
_OUR_FILE_IN = {RUN: "tokenizer.json", TWIN: MODEL}
_MAX_TIMED_TEXTS = 500


def outputs(folder: Path, with_twin: bool) -> list[Path]:
    return [folder / name for name in (MODEL, PAGE, FIGURES, RUN, *[TWIN] * with_twin)]


def check_can_write(folder: Path, paths: list[Path], force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise EdgesentError(f"{folder} is a file; --out names a folder")
    for path in filter(Path.exists, paths):
        if path.name in _OUR_FILE_IN and not (path / _OUR_FILE_IN[path.name]).is_file():
            raise EdgesentError(f"{path} exists and is not a run folder; choose another --out")
        if not force:
            raise EdgesentError(f"{path} exists; choose another --out, or add --force")


def write_report(folder: Path, report: Report) -> None:
    page = render(report)
    write_json(folder / FIGURES, report)
    write_atomically(folder / PAGE, page)


def write_texts(folder: Path, texts: list[str]) -> None:
    """A sample, so that every machine times the same texts."""
    write_json(folder / _TEXTS, random.Random(0).sample(texts, min(len(texts), _MAX_TIMED_TEXTS)))


def read_report(folder: Path) -> Report:
    path = folder / FIGURES
    try:
        stored = migrate(_read_json(path), f"{path} is a report", FORMAT_VERSION, error=DataError)
        return from_json(Report, stored)
    except (dacite.DaciteError, LookupError, TypeError):
        raise DataError(f"{path} is not a report of `edgesent build --compare`") from None


def read_texts(folder: Path) -> list[str]:
    texts = _read_json(folder / _TEXTS)
    if not (texts and isinstance(texts, list)):
        raise DataError(f"{folder / _TEXTS} holds no texts; copy the whole folder again")
    return texts


def _read_json(path: Path) -> Any:
    try:
        return orjson.loads(path.read_bytes())
    except (OSError, ValueError):
        raise DataError(
            f"{path} is missing or damaged; give the whole folder from `edgesent build --compare`"
        ) from None
