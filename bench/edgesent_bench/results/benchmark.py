"""What `edgesent bench` measures. The fields are the JSON keys that docs/benchmark.md explains."""

from dataclasses import dataclass, field
from typing import Any

from edgesent.modelfile import AUTO

FORMAT_VERSION = 2
EDGESENT = "edgesent"


@dataclass(frozen=True)
class Parameters:
    network: int
    embedding: int


@dataclass(frozen=True, kw_only=True)
class Description:
    """What was measured. Peers and results of format 1 lack most of this."""

    name: str
    route: str
    """EDGESENT, or the module in `peers` that runs it."""
    bytes: int
    parameters: Parameters | None = None
    multiply_adds: int | None = None
    model: str | None = None
    weights_of: str | None = None
    """The model whose weights a peer runs."""
    bundled_as: str | None = None
    architecture: str | None = None
    units: list[int] | None = None
    window: int | None = None
    stride: int | None = None
    quantization: str | None = None
    held_out: dict[str, Any] | None = None
    """The model file's own figures, from when it was converted."""
    language: str | None = None
    """Which bundled texts it was given, in a run without data."""

    @property
    def short_name(self) -> str:
        return self.bundled_as or self.model or self.name

    @property
    def is_default(self) -> bool:
        """Whether it is `Classifier.load()`, which chooses a shipped model for each text."""
        return self.bundled_as == AUTO


@dataclass(frozen=True, kw_only=True)
class Score:
    accuracy: float | None = None
    accuracy_interval: tuple[float, float] | None = None
    rows: int | None = None
    compared_labels: list[str] = field(default_factory=list)
    correct_rows: str | None = None
    """One bit for each row, in hexadecimal, so that two models can be compared row by row."""
    other_answers: dict[str, int] = field(default_factory=dict)
    """How often it answered with each label that the data does not have."""
    notes: list[str] = field(default_factory=list)
    may_have_seen_data: bool = False
    """The model was trained on a file with the data's name."""


@dataclass(frozen=True)
class Percentiles:
    p50_us: float
    p95_us: float
    p99_us: float


@dataclass(frozen=True, kw_only=True)
class Timing:
    """A result of format 1 lacks some of these figures, and most of them for long texts."""

    texts: int | None
    mean_us: float | None
    round_means_us: list[float] = field(default_factory=list)
    round_processor_us: list[float] = field(default_factory=list)
    p50_us: float
    p95_us: float | None
    p99_us: float | None
    tokenizing: Percentiles | None
    inference: Percentiles | None
    batched_us: float | None
    batched_processor_us: float | None = None
    resident_mib: float
    peak_mib: float | None


@dataclass(frozen=True, kw_only=True)
class LengthTiming(Timing):
    tokens: int


@dataclass(frozen=True, kw_only=True)
class Measurement(Timing, Score, Description):
    mean_us: float
    lengths: list[LengthTiming]
    cold_start_ms: float | None = None

    @property
    def compared_us(self) -> list[float]:
        """For each round. Processor time, if it was stored, since other programs move it less."""
        return self.round_processor_us or self.round_means_us or [self.mean_us]


@dataclass(frozen=True)
class Condition:
    temperature_c: float | None
    throttling: list[str] | None


@dataclass(frozen=True, kw_only=True)
class Machine:
    processor: str
    pi_model: str | None
    architecture: str
    system: str
    cores: int | None
    memory_mib: int | None
    versions: dict[str, str]
    before: Condition | None
    under_load: Condition | None


@dataclass(frozen=True)
class ServerTiming:
    round_trip: Percentiles
    requests_a_second: int
    resident_mib: float


@dataclass(frozen=True)
class MqttTiming:
    model: str
    agent: ServerTiming
    echo: ServerTiming


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    format: int = FORMAT_VERSION
    date: str | None
    machine: Machine
    data: str | None
    texts: int
    rounds: int
    import_ms: float | None
    mqtt: MqttTiming | None
    results: list[Measurement]

    @property
    def models(self) -> list[Measurement]:
        """The results that are not of peers."""
        return [result for result in self.results if result.route == EDGESENT]
