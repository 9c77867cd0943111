"""What a build measured on its test rows. `report.json` holds exactly these fields."""

from dataclasses import dataclass, field
from typing import Any

from edgesent.metrics import Estimate, Evaluation
from edgesent_bench.results.benchmark import Machine, Measurement, Timing

FORMAT_VERSION = 1
OWN, BASELINE, COMMONEST = "your model", "a TF-IDF baseline", "the commonest label"
NORMAL = "the normal twin"


@dataclass(frozen=True)
class Result(Evaluation):
    """Of the user's model, or of one alternative."""

    name: str
    macro_f1_interval: list[float]
    own_lead_interval: list[float]
    """How far the user's model is ahead of this one in macro-F1, by a paired bootstrap."""


@dataclass(frozen=True)
class LabelResult:
    label: str
    training_rows: int
    test_rows: int
    found: int
    """Test rows of this label that the model got right."""
    given: int
    """Test rows, of any label, to which the model gave this one."""
    mistaken_for: str | None
    is_weak: bool


@dataclass(frozen=True)
class Mistake:
    row: int | None
    """In the user's file, as a spreadsheet numbers it."""
    text: str
    label: str
    answer: str
    confidence: float


@dataclass(frozen=True, kw_only=True)
class Speed(Timing):
    processor: str


@dataclass(frozen=True)
class Corrections:
    learned: int
    """The corrections that the finished model gets right."""
    general_rows: int
    general_accuracy_before: float
    general_accuracy: float


@dataclass(frozen=True)
class TwinTimes:
    machine: Machine
    trapezoid: Measurement
    normal: Measurement


@dataclass(frozen=True)
class Twins:
    model: str
    """The id of the normal twin."""
    method: str
    normal: Result
    accuracy_lead: Estimate
    """The trapezoid's."""
    recommendation: str = ""
    times: list[TwinTimes] = field(default_factory=list)
    """One for each kind of processor, the newest first."""


@dataclass(frozen=True, kw_only=True)
class Report:
    format: int = FORMAT_VERSION
    verdict: str
    next_steps: list[str]
    model: dict[str, Any]
    """As `edgesent inspect --json` gives it."""
    results: list[Result]
    """The user's model comes first."""
    notes: list[str]
    labels: list[LabelResult]
    """The weakest comes first."""
    uncertain_share: float
    accuracy_when_sure: float | None
    mistakes: list[Mistake]
    speed: Speed
    language_notes: list[str] = field(default_factory=list)
    corrections: Corrections | None = None
    """With these, `results` and `labels` come from cross-validation."""
    twins: Twins | None = None
