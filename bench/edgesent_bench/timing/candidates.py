"""What a benchmark compares: anything that turns a text into a label, on one thread."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Self

from edgesent import modelfile
from edgesent.classifier import Classifier
from edgesent.modelfile import AUTO
from edgesent_bench.bundled import bundled_models
from edgesent_bench.results.benchmark import EDGESENT, Description, Parameters

_COPIED_KEYS = ("model", "bytes", "architecture", "units", "window", "stride", "quantization")


class Predictor(NamedTuple):
    """A loaded candidate. `scores` gives its accuracy, and the other functions are timed."""

    label: Callable[[str], object]
    scores: Callable[[str], list[float]]
    tokenize: Callable[[str], object]
    label_batch: Callable[[Sequence[str]], object] | None = None


@dataclass(frozen=True)
class Candidate:
    description: Description
    path: Path
    labels: tuple[str, ...]
    """Empty if it learned from no real data, so that only its speed means something."""
    reads_long_texts: bool = True
    training_data: str | None = None
    languages: tuple[str, ...] = ("en",)

    @classmethod
    def of_model(cls, model: str | os.PathLike[str]) -> Self:
        """The default classifier as "auto", a bundled model by its name, or any by its path."""
        if model == AUTO:
            return cls._of_default()
        bundled = bundled_models()
        file = modelfile.read(bundled.get(model, model) if isinstance(model, str) else model)
        facts = file.describe()
        description = Description(
            name=f"{file.id}, {facts['quantization']}",
            route=EDGESENT,
            parameters=Parameters(**facts["parameters"]),
            multiply_adds=_multiply_adds(facts),
            bundled_as=file.path.stem if file.path in bundled.values() else None,
            held_out=facts["held_out"],
            **{key: facts[key] for key in _COPIED_KEYS},
        )
        labels, languages = tuple(facts["labels"]), tuple(facts["languages"])
        return cls(description, file.path, labels, True, facts["data"]["name"], languages)

    @classmethod
    def _of_default(cls) -> Self:
        default, files = Classifier.load(), modelfile.shipped_models().values()
        size = sum(path.stat().st_size for path in files)
        description = Description(
            name=AUTO, route=EDGESENT, bytes=size, model=default.model_id, bundled_as=AUTO
        )
        return cls(description, Path(), default.labels, languages=default.languages)

    @property
    def source(self) -> str | Path:
        """What `Classifier.load` and `--model` take."""
        return AUTO if self.description.is_default else self.path

    def load(self) -> Predictor:
        if (route := self.description.route) != EDGESENT:
            predictor: Predictor = import_module(f"edgesent_bench.peers.{route}").load(self)
            return predictor
        classifier = Classifier.load(self.source)

        def scores(text: str) -> list[float]:
            by_label = classifier.predict(text).scores  # one language's model may lack a label
            return [by_label.get(label, 0.0) for label in self.labels]

        return Predictor(
            lambda text: classifier.predict(text).label,
            scores,
            classifier.tokenizer.encode,
            classifier.predict_many,
        )


def _multiply_adds(model: dict[str, Any]) -> int:
    """For each token of a long text: four gates in two directions, in every layer."""
    inputs = [model["embedding_width"], *(2 * units for units in model["units"])]
    steps = (8 * units * (below + units) for units, below in zip(model["units"], inputs))  # noqa: B905
    return int(sum(step / model["stride"] ** depth for depth, step in enumerate(steps)))
