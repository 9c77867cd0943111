"""The project's own measurements. The recipes write the JSON files here, and reports read them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import orjson

from edgesent.metrics import Estimate
from edgesent_bench.results.benchmark import Parameters
from edgesent_bench.results.loading import from_json

RECORDS = Path(__file__).parent

T = TypeVar("T")


@dataclass(frozen=True)
class HeldOut:
    rows: int
    accuracy: float
    keras_accuracy: float


@dataclass(frozen=True)
class Model:
    model: str
    units: list[int]
    parameters: Parameters
    held_out: dict[str, HeldOut]


@dataclass(frozen=True)
class TrainingRun(Model):
    history: list[dict[str, float]]


@dataclass(frozen=True)
class PaperRecord:
    runs: dict[str, list[TrainingRun]]
    """For each architecture, one run for each seed."""
    trapezoid_lead: dict[str, Estimate]


@dataclass(frozen=True)
class EnglishRecord:
    en: Model
    normal: Model
    trapezoid_lead: Estimate


@dataclass(frozen=True)
class Shape:
    name: str
    bytes: int
    mean_us: float
    agreement: float


@dataclass(frozen=True)
class ShapesRecord:
    results: list[Shape]


def load_record(kind: type[T], name: str) -> T:
    """Each of the classes above holds only the keys that reports use."""
    return from_json(kind, orjson.loads((RECORDS / f"{name}.json").read_bytes()))
