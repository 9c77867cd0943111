"""A trained ensemble, which answers as a `Classifier` does."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from edgesent.classifier import Prediction, check_text, prediction_of
from edgesent.errors import ModelError, RequestError
from edgesent.metrics import Reals
from edgesent.tokenizer import is_blank
from edgesent_ensemble.features import Features, Inputs
from edgesent_ensemble.folder import FEATURES, SECOND_LEVEL, Folder
from edgesent_ensemble.members import members_of
from edgesent_ensemble.second_level import combine
from edgesent_ensemble.text import Document, Preparer

_TEXTS_AT_ONCE = 2048


class Ensemble:
    def __init__(self, path: str | Path) -> None:
        self.folder = folder = Folder.open(Path(path))
        if not folder.has(SECOND_LEVEL):
            raise ModelError(f"{path} is not finished; repeat `edgesent ensemble train`")
        self.labels = folder.labels
        self.second_level = folder.read(SECOND_LEVEL)
        digest = hashlib.sha256(folder.file_of(SECOND_LEVEL).read_bytes()).hexdigest()
        self.model_id = f"ensemble-{digest[:6]}"
        try:
            self._load_members()
            next(self._predict(["a trial"]))
        except (ValueError, LookupError):
            raise ModelError(
                f"the files in {path} do not belong together; restore them, or train anew"
            ) from None

    def _load_members(self) -> None:
        folder = self.folder
        self.prepare, self.features = Preparer(folder.recipe), Features(folder.read(FEATURES))
        members = members_of(folder.recipe, len(self.labels), self.features.word_vectors)
        self._scorers = {
            name: [member.load(folder.read(f"{name}.{fit}")) for fit in member.answering_fits()]
            for name, member in members.items()
        }

    def scores_of(self, member: str, inputs: Inputs) -> Reals:
        return np.asarray(np.mean([scorer(inputs) for scorer in self._scorers[member]], axis=0))

    def predictions(
        self, documents: Sequence[Document], scores: Sequence[Reals]
    ) -> list[Prediction]:
        threshold, known = float(self.second_level["threshold"]), self.features.vocabulary
        rows = combine(self.second_level, scores).tolist()
        return [
            prediction_of(self.labels, row, threshold, readable=document.is_readable(known))
            for row, document in zip(rows, documents, strict=True)
        ]

    def predict_each(self, texts: Iterable[str]) -> Iterator[Prediction | RequestError]:
        remaining = iter(texts)
        while batch := list(islice(remaining, _TEXTS_AT_ONCE)):
            faults = list(map(_fault_of, batch))
            answers = self._predict(
                [t for t, fault in zip(batch, faults, strict=True) if not fault]
            )
            yield from (fault or next(answers) for fault in faults)

    def _predict(self, texts: list[str]) -> Iterator[Prediction]:
        documents = list(map(self.prepare, texts))
        inputs = self.features.inputs(documents)
        scores = [self.scores_of(name, inputs) for name in self._scorers]
        yield from self.predictions(documents, scores)


def _fault_of(text: str) -> RequestError | None:
    try:
        return RequestError("empty_text", "text is empty") if is_blank(check_text(text)) else None
    except RequestError as error:
        return error.with_traceback(None)
