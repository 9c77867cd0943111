"""One model file, loaded and ready to answer."""

from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from edgesent import modelfile
from edgesent.engine import Engine
from edgesent.errors import ModelError, RequestError
from edgesent.limits import MAX_TEXT_CHARACTERS
from edgesent.model import Model
from edgesent.parts import pool, sentiment_columns
from edgesent.plan import Window
from edgesent.prediction import Prediction, prediction_of
from edgesent.segmentation import MAX_SHORT_CHARACTERS, passages
from edgesent.tokenizer import Tokenizer, split_words

# Runtimes and processors round int8 arithmetic a little differently.
_PROBE_TOLERANCE = 0.02

Passage = tuple[Sequence[int], bool]
"""Token ids, and whether the model can read them. An array of ids joins a batch in one copy."""


class Scorer(Model):
    """It takes every text to be in its `language`. If that is None, every answer is uncertain."""

    def __init__(self, file: modelfile.ModelFile) -> None:
        self.file, metadata = file, file.metadata
        self.model_id = file.id
        self.labels = tuple(metadata.labels)
        self.language: str | None = metadata.languages[0]
        self._threshold = metadata.threshold
        self._columns = sentiment_columns(self.labels)
        self.tokenizer = Tokenizer.from_description(metadata.tokenizer)
        try:
            self._engine = Engine(file.contents, Window(metadata.window, metadata.stride))
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"this runtime cannot load {file.path}: {error}") from None
        self._check_probes(metadata.probes)

    def for_language(self, language: str | None) -> Self:
        """A view that shares the loaded model."""
        view = object.__new__(type(self))
        vars(view).update(vars(self), language=language)
        return view

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.file.contents, self.file.path, self.language)

    def _encode(
        self, text: str, words: list[str] | None = None, found: list[int | None] | None = None
    ) -> list[Passage]:
        """One passage, unless the text is long and the model can say that it is mixed.

        `words` and their ids in `found` save splitting and looking up a short text again.
        """
        if len(text) <= MAX_SHORT_CHARACTERS:
            ids, readable = self.tokenizer.encode_words(words or split_words(text), found)
            return [(array("i", ids), readable)]
        texts = [text] if self._columns is None else [span.of(text) for span in passages(text)]
        encoded = list(map(self.tokenizer.encode, texts))
        if sum(len(tokens.ids) for tokens in encoded) > MAX_TEXT_CHARACTERS:
            raise RequestError(
                "too_large", "text is over the limit once its ligatures are spelt out"
            )
        return [(array("i", ids), readable) for ids, readable in encoded]

    def _predict_one(self, encoded: list[Passage]) -> Prediction:
        if len(encoded) > 1:
            return next(self._predict([encoded]))
        ids, readable = encoded[0]
        return self._prediction(self._engine.score(ids), readable)

    def _predict(self, encoded: list[list[Passage]]) -> Iterator[Prediction]:
        rows = iter(self._engine.score_many([ids for text in encoded for ids, _ in text]))
        for text in encoded:
            if len(text) == 1:
                yield self._prediction(next(rows), text[0][1])
            else:
                yield self._pooled(text, list(islice(rows, len(text))))

    def _prediction(self, scores: list[float], readable: bool) -> Prediction:
        readable = readable and self.language is not None
        return prediction_of(
            self.labels, scores, self._threshold, readable, self.language, self.model_id
        )

    def _pooled(self, text: list[Passage], rows: list[list[float]]) -> Prediction:
        assert self._columns is not None
        lengths, readable = np.array([(len(ids), readable) for ids, readable in text]).T
        # The network can be confident on unknown words, so unreadable passages are ignored.
        scores = pool(np.array(rows)[readable == readable.max()], self._columns)
        return self._prediction(scores, bool(2 * lengths @ readable > lengths.sum()))

    def _check_probes(self, probes: dict[str, list[float]]) -> None:
        for text, expected in probes.items():
            for scores in self._engine.score_at_every_batch_size(self.tokenizer.encode(text).ids):
                gaps = (abs(a - b) for a, b in zip(scores, expected, strict=True))
                if not all(gap <= _PROBE_TOLERANCE for gap in gaps):
                    raise ModelError(
                        f"{self.file.path} gives wrong scores on this runtime ({scores} for a "
                        f"probe text that must give {expected}); reinstall ai-edge-litert"
                    )


def _unpickle(contents: bytes, path: Path, language: str | None) -> Scorer:
    return _loaded(contents, path).for_language(language)


@lru_cache(8)
def _loaded(contents: bytes, path: Path) -> Scorer:
    """A worker process is sent the same models again with each task."""
    return Scorer(modelfile.unpack(contents, path))
