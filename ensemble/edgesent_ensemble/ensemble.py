"""A trained ensemble, which answers as a `Classifier` does."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edgesent.errors import ModelError
from edgesent.languages import vocabulary_language
from edgesent.metrics import Reals
from edgesent.model import Model
from edgesent.prediction import Prediction, prediction_of
from edgesent_ensemble.features import Features, Inputs
from edgesent_ensemble.folder import DOC2VEC, META_LEARNER, Folder
from edgesent_ensemble.members import members_of
from edgesent_ensemble.meta_learner import combine
from edgesent_ensemble.text import Document, Preprocessor


class Ensemble(Model):
    def __init__(self, path: str | Path) -> None:
        self.folder = folder = Folder.open(Path(path))
        if not folder.has(META_LEARNER):
            raise ModelError(f"{path} is not finished; repeat `edgesent ensemble train`")
        self.labels = folder.labels
        self.meta_learner = folder.read(META_LEARNER)
        digest = hashlib.sha256(folder.file_of(META_LEARNER).read_bytes()).hexdigest()
        self.model_id = f"ensemble-{digest[:6]}"
        try:
            self._load_members()
            self.predict("a self-test")
        except (ValueError, LookupError):
            raise ModelError(
                f"the files in {path} do not belong together; restore them, or train again"
            ) from None

    def _load_members(self) -> None:
        folder = self.folder
        self.preprocess = Preprocessor(folder.recipe)
        self.features = Features(folder.read(DOC2VEC), folder.ngrams())
        self.language = vocabulary_language(self.features.words)
        self._scorers = {
            name: [member.load(folder.read(f"{name}.{fit}")) for fit in member.predicting_fits()]
            for name, member in members_of(folder, self.features).items()
        }

    def scores_of(self, member: str, inputs: Inputs) -> Reals:
        return np.asarray(np.mean([scorer(inputs) for scorer in self._scorers[member]], axis=0))

    def predictions(
        self, documents: Sequence[Document], scores: Sequence[Reals]
    ) -> list[Prediction]:
        threshold, known = float(self.meta_learner["threshold"]), self.features.vocabulary
        rows = combine(self.meta_learner, scores).tolist()
        return [
            prediction_of(self.labels, row, threshold, readable, self.language, self.model_id)
            for row, readable in zip(rows, (d.is_readable(known) for d in documents), strict=True)
        ]

    def _encode(self, text: str) -> Document:
        return self.preprocess(text)

    def _predict(self, encoded: list[Document]) -> list[Prediction]:
        inputs = self.features.inputs(encoded)
        return self.predictions(encoded, [self.scores_of(name, inputs) for name in self._scorers])
