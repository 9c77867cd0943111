"""A trained ensemble, which answers as a `Classifier` does."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from edgesent.classifier import Prediction, check_text, prediction_of
from edgesent.errors import ModelError, RequestError
from edgesent.metrics import Reals
from edgesent.tokenizer import UNKNOWN, is_blank
from edgesent_ensemble.features import Features, Inputs
from edgesent_ensemble.folder import Folder
from edgesent_ensemble.members import Setting, all_members, answering_fits
from edgesent_ensemble.second_level import combine
from edgesent_ensemble.text import Preparer

_TEXTS_AT_ONCE = 2048


class Ensemble:
    def __init__(self, path: str | Path) -> None:
        self.folder = folder = Folder.open(Path(path))
        if not (last := folder.file_of("second-level")).exists():
            raise ModelError(f"{path} is not finished; repeat `edgesent ensemble train`")
        self.labels = folder.labels
        self.model_id = f"ensemble-{hashlib.sha256(last.read_bytes()).hexdigest()[:6]}"
        self.second_level = folder.read("second-level")
        self._prepare, self._features = Preparer(folder.recipe), Features(folder.read("doc2vec"))
        setting = Setting(folder.recipe, len(self.labels), self._features.word_vectors)
        self._scorers = {}
        for name in folder.recipe.members:
            member = all_members()[name]
            parts = answering_fits(member, folder.recipe)
            stored = (folder.read(f"{name}.{part}") for part in parts)
            self._scorers[name] = [member.load(setting, arrays) for arrays in stored]

    def inputs(self, texts: Sequence[str]) -> Inputs:
        return self._features.inputs([self._prepare(text) for text in texts])

    def scores_of(self, member: str, inputs: Inputs) -> Reals:
        return np.asarray(np.mean([scorer(inputs) for scorer in self._scorers[member]], axis=0))

    def predictions(self, inputs: Inputs, scores: Sequence[Reals]) -> list[Prediction]:
        threshold = float(self.second_level["threshold"])
        return [
            prediction_of(self.labels, row, threshold, readable=2 * ids.count(UNKNOWN) <= len(ids))
            for row, ids in zip(
                combine(self.second_level, scores).tolist(), inputs.ids, strict=True
            )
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
        inputs = self.inputs(texts)
        yield from self.predictions(
            inputs, [self.scores_of(name, inputs) for name in self._scorers]
        )


def _fault_of(text: str) -> RequestError | None:
    try:
        return RequestError("empty_text", "text is empty") if is_blank(check_text(text)) else None
    except RequestError as error:
        return error.with_traceback(None)
