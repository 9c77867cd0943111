"""Text in, label out."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from edgesent import modelfile
from edgesent.engine import Engine
from edgesent.errors import ModelError, RequestError
from edgesent.limits import MAX_TEXT_CHARACTERS
from edgesent.metrics import Reals
from edgesent.plan import Window
from edgesent.tokenizer import Tokenizer, Tokens

# Runtimes and processors round int8 arithmetic a little differently.
_PROBE_TOLERANCE = 0.02
# Enough texts to sort into full lanes, and few enough that their tokens take little memory.
_TEXTS_AT_ONCE = 2048


@dataclass(slots=True)
class Prediction:
    label: str
    confidence: float
    scores: dict[str, float]
    uncertain: bool
    """Confidence is below the model's threshold, or the text is mostly unknown to the model."""


def check_text(text: object) -> str:
    if not isinstance(text, str):
        raise RequestError("bad_request", "text must be a string")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise RequestError(
            "too_large",
            f"text has {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}",
        )
    return text


def prediction_of(
    labels: tuple[str, ...], scores: list[float], threshold: float, readable: bool
) -> Prediction:
    if not readable:
        # The network can be sure of nonsense. Keep its ranking, and take its certainty away.
        guess = 1 / len(scores)
        trust = (threshold - guess) / (1 - guess)
        scores = [guess + trust * (score - guess) for score in scores]
    confidence = max(scores)
    return Prediction(
        labels[scores.index(confidence)],
        confidence,
        dict(zip(labels, scores)),  # noqa: B905 - the keyword doubles this line's cost
        confidence < threshold or not readable,
    )


def score_rows(predictions: Iterable[Prediction]) -> Reals:
    """A row for each text and a column for each label."""
    return np.array([[*prediction.scores.values()] for prediction in predictions])


class Classifier:
    """A loaded model. Threads may share one; their calls take turns."""

    def __init__(self, file: modelfile.ModelFile) -> None:
        self.file = file
        self.model_id = file.id
        self.labels = tuple(file.metadata.labels)
        self._threshold = file.metadata.threshold
        self.tokenizer = Tokenizer.from_description(file.metadata.tokenizer)
        try:
            self._engine = Engine(file.contents, Window(file.metadata.window, file.metadata.stride))
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"this runtime cannot load {file.path}: {error}") from None
        self._check_probes()

    @classmethod
    def load(cls, model: str | os.PathLike[str] = "en") -> "Classifier":
        """Load a shipped model by its name, or any model by its path."""
        return cls(modelfile.read(model))

    def predict(self, text: str) -> Prediction:
        ids, readable = self._encode(text)
        return prediction_of(self.labels, self._engine.score(ids), self._threshold, readable)

    def predict_many(self, texts: Iterable[str]) -> list[Prediction]:
        """Predictions in order. The error for a bad text names its index."""
        predictions = []
        for index, result in enumerate(self.predict_each(texts)):
            if isinstance(result, RequestError):
                raise RequestError(result.code, f"item {index}: {result.message}")
            predictions.append(result)
        return predictions

    def predict_each(self, texts: Iterable[str]) -> Iterable[Prediction | RequestError]:
        """Like `predict_many`, but lazy, and a bad text gives its error in its place."""
        if isinstance(texts, str | bytes):
            raise RequestError("bad_request", "expected a list of texts; `predict` takes one text")
        remaining = iter(texts)
        while encoded := [self._try_encode(text) for text in islice(remaining, _TEXTS_AT_ONCE)]:
            sequences = [tokens.ids for tokens in encoded if isinstance(tokens, Tokens)]
            scores = iter(self._engine.score_many(sequences))
            for tokens in encoded:
                if isinstance(tokens, Tokens):
                    yield prediction_of(self.labels, next(scores), self._threshold, tokens.readable)
                else:
                    yield tokens

    def _encode(self, text: object) -> Tokens:
        tokens = self.tokenizer.encode(check_text(text))
        if not tokens.ids:
            raise RequestError("empty_text", "text is empty")
        if len(tokens.ids) > MAX_TEXT_CHARACTERS:
            raise RequestError(
                "too_large", "text is over the limit once its ligatures are spelt out"
            )
        return tokens

    def _try_encode(self, text: object) -> Tokens | RequestError:
        try:
            return self._encode(text)
        except RequestError as error:
            return error.with_traceback(None)  # a traceback would keep the text alive

    def _check_probes(self) -> None:
        for text, expected in self.file.metadata.probes.items():
            for scores in self._engine.score_in_every_lane(self._encode(text).ids):
                gaps = (abs(a - b) for a, b in zip(scores, expected, strict=True))
                if not all(gap <= _PROBE_TOLERANCE for gap in gaps):
                    raise ModelError(
                        f"{self.file.path} gives wrong scores on this runtime ({scores} for a "
                        f"probe text that must give {expected}); reinstall ai-edge-litert"
                    )
