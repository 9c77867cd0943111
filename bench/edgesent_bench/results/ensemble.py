"""What `edgesent ensemble evaluate` measures. The fields are the keys of its JSON."""

from dataclasses import dataclass, field

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    accuracy: float
    accuracy_interval: tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Cost:
    batched_us: float
    training_s: float
    bytes: int | None


@dataclass(frozen=True, kw_only=True)
class Member(Accuracy, Cost):
    pass


@dataclass(frozen=True, kw_only=True)
class Stack(Accuracy):
    average: Accuracy
    """The plain average of the same members."""


@dataclass(frozen=True, kw_only=True)
class DeviceModel(Accuracy):
    """A shipped model, on the test rows that it did not learn from."""

    name: str
    model: str
    rows: int
    bytes: int
    batched_us: float | None
    resident_mib: float
    ensemble: Stack


@dataclass(frozen=True, kw_only=True)
class Subset:
    rows: int
    members: dict[str, Member]
    stacks: dict[str, Stack]


@dataclass(frozen=True, kw_only=True)
class EnsembleResult:
    format: int = FORMAT_VERSION
    data: str
    training_rows: int
    rows: int
    features: Cost
    members: dict[str, Member]
    stacks: dict[str, Stack]
    """The last is the whole ensemble."""
    resident_mib: float
    # Only the project's own records have the rest.
    claimed: dict[str, float] = field(default_factory=dict)
    device: DeviceModel | None = None
    one_label: Subset | None = None
    """Without the texts that occur with both labels."""
