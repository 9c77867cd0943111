"""Stored results: users' benchmarks, and the records of our own studies."""

import re
from pathlib import Path
from typing import Any

import orjson

from edgesent.errors import DataError

FORMAT_VERSION, ENSEMBLE_FORMAT_VERSION = 2, 1
RECORDS = Path(__file__).with_name("records")

Stored = dict[str, Any]


def read_result(path: Path) -> Stored:
    """A benchmark in today's format, or an ensemble's evaluation."""
    try:
        stored: Stored = orjson.loads(path.read_text("utf-8-sig"))
        newest = ENSEMBLE_FORMAT_VERSION if is_ensemble(stored) else FORMAT_VERSION
        if stored["format"] not in range(1, newest + 1):
            raise DataError(
                f"{path} is a result of format {stored['format']}, and this edgesent reads up to "
                f"format {newest}; upgrade edgesent"
            )
        if is_ensemble(stored):
            return stored
        if not (stored["machine"] and stored["results"]):
            raise ValueError
        return _from_format_1(stored) if stored["format"] == 1 else stored
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError):
        raise DataError(f"{path} is damaged, or not from `bench` or `ensemble evaluate`") from None


def is_ensemble(stored: Stored) -> bool:
    return "members" in stored


def reference_ensembles() -> list[Stored]:
    return [read_result(path) for path in sorted(RECORDS.glob("ensemble-*"), key=lambda p: p.stem)]


def reference_run() -> Stored:
    return read_result(RECORDS / "x86.json")


def record(name: str) -> Any:
    return orjson.loads((RECORDS / f"{name}.json").read_bytes())


def _from_format_1(stored: Stored) -> Stored:
    """Format 1 timed neither cold starts nor MQTT, and knew long texts by a median alone."""
    for result in stored["results"]:
        result["lengths"] = [
            {"tokens": int(re.sub(r"\D", "", name)), "p50_us": figures.pop("ms") * 1e3, **figures}
            for name, figures in result.pop("long_texts").items()
        ]
    unknown = dict.fromkeys(("date", "data", "import_ms", "mqtt"))
    return unknown | stored | {"format": FORMAT_VERSION}
