"""A model file, loaded and ready to answer."""

import os
from collections.abc import Iterator
from itertools import islice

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
from edgesent.tokenizer import Tokenizer, Tokens

# Runtimes and processors round int8 arithmetic a little differently.
_PROBE_TOLERANCE = 0.02


class Classifier(Model):
    """Threads may share one; their calls take turns."""

    def __init__(self, file: modelfile.ModelFile) -> None:
        self.file = file
        self.model_id = file.id
        self.labels = tuple(file.metadata.labels)
        self._threshold = file.metadata.threshold
        self._columns = sentiment_columns(self.labels)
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

    def _encode(self, text: str) -> list[Tokens]:
        """One passage, unless the text is long and the model can say that it is mixed."""
        if len(text) <= MAX_SHORT_CHARACTERS:
            return [self.tokenizer.encode(text)]
        texts = [text] if self._columns is None else [span.of(text) for span in passages(text)]
        encoded = list(map(self.tokenizer.encode, texts))
        if sum(len(tokens.ids) for tokens in encoded) > MAX_TEXT_CHARACTERS:
            raise RequestError(
                "too_large", "text is over the limit once its ligatures are spelt out"
            )
        return encoded

    def _predict(self, encoded: list[list[Tokens]]) -> Iterator[Prediction]:
        rows = iter(self._engine.score_many([tokens.ids for text in encoded for tokens in text]))
        for text in encoded:
            if len(text) == 1:
                yield prediction_of(self.labels, next(rows), self._threshold, text[0].readable)
            else:
                yield self._pooled(text, list(islice(rows, len(text))))

    def _pooled(self, text: list[Tokens], rows: list[list[float]]) -> Prediction:
        assert self._columns is not None
        lengths, readable = np.array([(len(ids), readable) for ids, readable in text]).T
        # The network can be confident on unknown words, so unreadable passages are ignored.
        scores = pool(np.array(rows)[readable == readable.max()], self._columns)
        is_readable = bool(2 * lengths @ readable > lengths.sum())
        return prediction_of(self.labels, scores, self._threshold, is_readable)

    def _check_probes(self) -> None:
        for text, expected in self.file.metadata.probes.items():
            for scores in self._engine.score_at_every_batch_size(self.tokenizer.encode(text).ids):
                gaps = (abs(a - b) for a, b in zip(scores, expected, strict=True))
                if not all(gap <= _PROBE_TOLERANCE for gap in gaps):
                    raise ModelError(
                        f"{self.file.path} gives wrong scores on this runtime ({scores} for a "
                        f"probe text that must give {expected}); reinstall ai-edge-litert"
                    )
