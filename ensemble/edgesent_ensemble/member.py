"""The interface of a member (a base learner) of the ensemble. `members.py` lists them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgesent.metrics import Reals, logits_per_label, softmax
from edgesent_ensemble.features import Arrays, Inputs
from edgesent_ensemble.settings import Recipe
from edgesent_train.weights import Floats

Scorer = Callable[[Inputs], Reals]

ALL_ROWS = "all"


class TrainSet(NamedTuple):
    inputs: Inputs
    truth: NDArray[np.int32]


@dataclass(frozen=True)
class Member(ABC):
    recipe: Recipe
    labels: int
    word_vectors: Floats
    uses_final_fit_only: ClassVar[bool] = False
    """Whether only its fit on all the rows predicts. Its other fits are then not stored."""
    reads_ngrams: ClassVar[bool] = False

    @abstractmethod
    def fit(self, train_set: TrainSet) -> Arrays:
        """Import TensorFlow or scikit-learn in here, so that serving does not wait for them."""

    @abstractmethod
    def load(self, arrays: Arrays) -> Scorer: ...

    def predicting_fits(self) -> list[str]:
        """The fits to average: one without each held-out part, and one on all the rows."""
        if self.uses_final_fit_only:
            return [ALL_ROWS]
        return [*map(str, range(self.recipe.folds or 1)), *[ALL_ROWS] * self.recipe.refits]


def probabilities(logits: Reals) -> Reals:
    return softmax(logits_per_label(logits))
