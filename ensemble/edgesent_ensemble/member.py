"""What a member of the ensemble is. `members.py` lists them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgesent.metrics import Reals, logit_a_label, softmax
from edgesent_ensemble.features import Arrays, Inputs
from edgesent_ensemble.settings import Recipe
from edgesent_train.weights import Floats

Scores = Callable[[Inputs], Reals]

ALL_ROWS = "all"


class Lesson(NamedTuple):
    inputs: Inputs
    truth: NDArray[np.int32]


@dataclass(frozen=True)
class Member(ABC):
    recipe: Recipe
    labels: int
    word_vectors: Floats
    is_cheap: ClassVar[bool] = False
    """Then its fit on all the rows answers alone, and the others are not kept."""

    @abstractmethod
    def fit(self, lesson: Lesson) -> Arrays: ...

    @abstractmethod
    def load(self, arrays: Arrays) -> Scores: ...

    def answering_fits(self) -> list[str]:
        """Those that are averaged: one without each held-out part, and one on all the rows."""
        if self.is_cheap:
            return [ALL_ROWS]
        return [*map(str, range(self.recipe.folds or 1)), *[ALL_ROWS] * self.recipe.refits]


def probabilities(logits: Reals) -> Reals:
    return softmax(logit_a_label(logits))
