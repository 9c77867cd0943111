"""Reading a stored result of any format."""

import re
from pathlib import Path
from typing import TypeVar

import dacite
import orjson

from edgesent.errors import DataError
from edgesent.formats import Document, migrate
from edgesent.metrics import wilson_interval
from edgesent_bench.results import benchmark, ensemble
from edgesent_bench.results.benchmark import Benchmark
from edgesent_bench.results.ensemble import EnsembleResult

T = TypeVar("T")


def load_result(path: Path) -> Benchmark | EnsembleResult:
    what = f"{path} is a result"
    try:
        stored = orjson.loads(path.read_text("utf-8-sig"))
        if "members" in stored:
            stored = migrate(stored, what, ensemble.FORMAT_VERSION, error=DataError)
            return from_json(EnsembleResult, stored)
        stored = migrate(stored, what, benchmark.FORMAT_VERSION, [_from_format_1], DataError)
        return from_json(Benchmark, stored)
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None
    except dacite.DaciteError as error:
        raise DataError(f"{path} is damaged: {str(error)[:200]}") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        raise DataError(f"{path} is damaged, or not from `bench` or `ensemble evaluate`") from None


def from_json(kind: type[T], stored: Document) -> T:
    """Checks each field's type. A missing field that may be None becomes None."""
    return dacite.from_dict(kind, stored, dacite.Config(cast=[tuple]))


def _from_format_1(stored: Document) -> Document:
    """Format 1 gave no intervals, and named long texts in words, such as "1,000 words"."""
    for result in stored["results"]:
        result["lengths"] = [
            {"tokens": int(re.sub(r"\D", "", name)), "p50_us": figures["ms"] * 1e3, **figures}
            for name, figures in result.pop("long_texts").items()
        ]
        if result["route"] == benchmark.EDGESENT:
            result["model"] = result["name"].rpartition(", ")[0]
        if result["accuracy"] is not None:
            correct = round(result["accuracy"] * stored["texts"])
            result["accuracy_interval"] = wilson_interval(correct, stored["texts"])
    return stored
