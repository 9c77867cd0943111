"""A model's answers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from edgesent.errors import RequestError
from edgesent.metrics import Reals


@dataclass(slots=True)
class Prediction:
    label: str
    confidence: float
    scores: dict[str, float]
    uncertain: bool
    """Confidence is below the model's threshold, or the text is mostly unknown to the model."""
    language: str | None = None
    """None if no loaded model has the text's language."""
    model: str = ""
    """The id of the model file that answered."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Three times as fast as the default for slots, which counts when workers send millions."""
        return Prediction, _fields_of(self)


_fields_of = attrgetter(*Prediction.__slots__)


@dataclass(frozen=True, slots=True)
class Part:
    """The label of `text[start:end]`."""

    start: int
    end: int
    label: str
    confidence: float


Result = Prediction | RequestError


def prediction_of(
    labels: tuple[str, ...],
    scores: list[float],
    threshold: float,
    readable: bool,
    language: str | None = None,
    model: str = "",
) -> Prediction:
    if not readable:
        # The network can be confident on unknown words. Shrink its scores towards uniform.
        uniform = 1 / len(scores)
        scale = (threshold - uniform) / (1 - uniform)
        scores = [uniform + scale * (score - uniform) for score in scores]
    confidence = max(scores)
    return Prediction(
        labels[scores.index(confidence)],
        confidence,
        dict(zip(labels, scores)),  # noqa: B905 - the keyword doubles this line's cost
        confidence < threshold or not readable,
        language,
        model,
    )


def main_labels(predictions: Iterable[Prediction]) -> tuple[str, ...]:
    """The labels of most of the predictions, since each language's model may have its own."""
    counts = Counter(tuple(prediction.scores) for prediction in predictions)
    return max(counts, key=counts.__getitem__, default=())


def score_rows(predictions: Sequence[Prediction]) -> Reals:
    """A row for each text, and a column for each of the main labels."""
    labels = main_labels(predictions)
    return np.array([[each.scores.get(label, 0.0) for label in labels] for each in predictions])
