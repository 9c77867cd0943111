"""What can be timed: anything that turns a text into a label, on one thread."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from edgesent import modelfile
from edgesent.classifier import Classifier
from edgesent.examples import Examples
from edgesent.tokenizer import Tokenizer

BUNDLED_MODELS = Path(__file__).with_name("models")
_FACTS = ("architecture", "units", "window", "stride", "quantization", "parameters", "held_out")


class Labeller(NamedTuple):
    one: Callable[[str], str]
    tokenize: Callable[[str], object]
    many: Callable[[Sequence[str]], object] | None = None


@dataclass(frozen=True)
class Contestant:
    name: str
    route: str
    """"edgesent", or the module in `peers` that runs it."""
    path: Path
    labels: tuple[str, ...]
    facts: dict[str, Any] = field(default_factory=dict)
    reads_long_texts: bool = True
    has_true_labels: bool = True
    """Whether it learned from data that makes its accuracy mean something."""

    @classmethod
    def of_model(cls, model: str | Path) -> "Contestant":
        file = modelfile.read(find_model(model))
        described = file.describe()
        facts = {key: described[key] for key in _FACTS}
        facts |= {"model": file.id, "multiply_adds": _multiply_adds(described)}
        if file.path in bundled_models().values():
            facts["bundled_as"] = file.path.stem
        name = f"{file.id}, {facts['quantization']}"
        return cls(name, "edgesent", file.path, tuple(described["labels"]), facts)

    def load(self) -> Labeller:
        if self.route != "edgesent":
            labeller: Labeller = import_module(f"edgesent_bench.peers.{self.route}").load(self)
            return labeller
        classifier = Classifier.load(self.path)
        return Labeller(
            lambda text: classifier.predict(text).label,
            classifier.tokenizer.encode,
            classifier.predict_many,
        )

    def reads(self, texts: Sequence[str]) -> bool:
        """Whether most of the texts are in this model's language."""
        encode = Tokenizer.from_description(modelfile.read(self.path).metadata.tokenizer).encode
        return sum(encode(text).readable for text in texts[:200]) > len(texts[:200]) / 2


Entry = tuple[Contestant, Examples]
"""A contestant, and the texts that it is given."""


def bundled_models() -> dict[str, Path]:
    """The shipped models, the full-width twin of `en`, and the paper's pair."""
    pairs = {path.stem: path for path in BUNDLED_MODELS.glob("*.tflite")}
    return dict(sorted((modelfile.shipped_models() | pairs).items()))


def find_model(model: str | Path) -> Path:
    return bundled_models().get(model, Path(model)) if isinstance(model, str) else model


def bundled_texts(language: str) -> Examples:
    path = Path(__file__).with_name("texts") / f"{language}.txt"
    return Examples(path.read_text("utf-8").splitlines())


def _multiply_adds(model: dict[str, Any]) -> int:
    """For each token of a long text: four gates in two directions, in every layer."""
    inputs = [model["embedding_width"], *(2 * units for units in model["units"])]
    steps = (8 * units * (below + units) for units, below in zip(model["units"], inputs))  # noqa: B905
    return int(sum(step / model["stride"] ** depth for depth, step in enumerate(steps)))
