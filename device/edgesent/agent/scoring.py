"""Calls to a model, guarded so that a failure on one text does not fail the others."""

import logging
from collections.abc import Sequence
from typing import Any

from edgesent.errors import RequestError
from edgesent.model import Model
from edgesent.prediction import Part, Result

log = logging.getLogger(__name__)


def score(model: Model, texts: Sequence[Any]) -> list[Result]:
    try:
        return [model.predict(texts[0])] if len(texts) == 1 else list(model.predict_each(texts))
    except RequestError as error:
        return [error.with_traceback(None)]
    except Exception as error:
        if len(texts) > 1:
            return [result for text in texts for result in score(model, [text])]
        return [_internal_error(error)]


def with_parts(model: Model, text: str, result: Result) -> tuple[Result, list[Part] | None]:
    if isinstance(result, RequestError):
        return result, None
    try:
        return result, model.parts(text, result)
    except Exception as error:
        return _internal_error(error), None


def _internal_error(error: Exception) -> RequestError:
    # The type alone, because an exception's message might quote the text.
    log.error("scoring a text failed with %s", type(error).__name__)
    return RequestError("internal", "the agent failed to score this text")
