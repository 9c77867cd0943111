"""What the agent needs of a classifier, and its guard against a faulty one."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from edgesent.classifier import Prediction
from edgesent.errors import RequestError

log = logging.getLogger(__name__)

Result = Prediction | RequestError


class Scorer(Protocol):
    model_id: str

    def predict_each(self, texts: Iterable[str]) -> Iterable[Result]: ...


def score(scorer: Scorer, texts: Sequence[Any]) -> list[Result]:
    """A result for each text. One that makes the scorer fail spares its neighbours."""
    try:
        return list(scorer.predict_each(texts))
    except Exception as error:
        if len(texts) > 1:
            return [result for text in texts for result in score(scorer, [text])]
        # The type alone: an exception's message might quote the text.
        log.error("scoring a text failed with %s", type(error).__name__)
        return [RequestError("internal", "the agent failed to score this text")]
