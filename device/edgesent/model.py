"""What every model answers, whether it is a model file or the ensemble."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from edgesent.errors import RequestError
from edgesent.language_tags import check_language
from edgesent.limits import MAX_TEXT_CHARACTERS
from edgesent.parts import find_parts
from edgesent.prediction import Part, Prediction, Result
from edgesent.tokenizer import is_blank

# Enough texts to sort into full batches, and few enough that their tokens take little memory.
TEXTS_AT_ONCE = 2048


def check_text(text: object) -> str:
    if not isinstance(text, str):
        raise RequestError("bad_request", "text must be a string")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise RequestError(
            "too_large",
            f"text has {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}",
        )
    if is_blank(text):
        raise RequestError("empty_text", "text is empty")
    return text


class Model(ABC):
    model_id: str
    labels: tuple[str, ...]
    models: Mapping[str, str] = {}
    """The id of the model for each language, if it knows its languages."""

    @abstractmethod
    def _encode(self, text: str) -> Any:
        """What `_predict` needs of a text that has passed `check_text`. It may still refuse it."""

    @abstractmethod
    def _predict(self, encoded: list[Any]) -> Iterable[Prediction]:
        """A prediction for each of one or more encoded texts."""

    def _predict_one(self, encoded: Any) -> Prediction:
        (prediction,) = self._predict([encoded])
        return prediction

    def for_language(self, language: str | None) -> "Model":
        """The model that answers if the caller states this language."""
        check_language(language)
        return self

    def predict(self, text: str, language: str | None = None) -> Prediction:
        model = self if language is None else self.for_language(language)
        return model._predict_one(model._encode(check_text(text)))

    def predict_many(self, texts: Iterable[str], language: str | None = None) -> list[Prediction]:
        """Predictions in order. The error for a bad text names its index."""
        predictions = []
        for index, result in enumerate(self.predict_each(texts, language)):
            if isinstance(result, RequestError):
                raise RequestError(result.code, f"item {index}: {result.message}")
            predictions.append(result)
        return predictions

    def predict_each(self, texts: Iterable[str], language: str | None = None) -> Iterator[Result]:
        """Like `predict_many`, but lazy, and a bad text gives its error in its place."""
        if isinstance(texts, str | bytes):
            raise RequestError("bad_request", "expected a list of texts; `predict` takes one text")
        model, remaining = self if language is None else self.for_language(language), iter(texts)
        while batch := [model._try_encode(text) for text in islice(remaining, TEXTS_AT_ONCE)]:
            valid = [item for item in batch if not isinstance(item, RequestError)]
            predictions = iter(model._predict(valid) if valid else ())
            for item in batch:
                yield item if isinstance(item, RequestError) else next(predictions)

    def parts(
        self, text: str, prediction: Prediction | None = None, language: str | None = None
    ) -> list[Part]:
        """Where the praise and the complaints are. Pass the text's prediction if you have it."""
        return find_parts(text, prediction or self.predict(text, language), self.predict_many)

    def _try_encode(self, text: object) -> Any:
        try:
            return self._encode(check_text(text))
        except RequestError as error:
            return error.with_traceback(None)  # a traceback would keep the text alive
