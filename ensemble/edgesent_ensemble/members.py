"""A member is two functions: one fits it into plain arrays, and one makes a scorer of those."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.svm import LinearSVC

from edgesent.metrics import Reals, logit_a_label, softmax
from edgesent_ensemble.features import Arrays, Inputs, pack_words, unpack_words
from edgesent_ensemble.neighbours import Neighbours, index_phrases
from edgesent_ensemble.settings import Recipe
from edgesent_train.ngrams import Ngrams
from edgesent_train.weights import Floats

Scores = Callable[[Inputs], Reals]

ALL_ROWS = "all"


class Setting(NamedTuple):
    recipe: Recipe
    labels: int
    word_vectors: Floats


class Lesson(NamedTuple):
    inputs: Inputs
    truth: NDArray[np.int32]


class Member(NamedTuple):
    fit: Callable[[Setting, Lesson], Arrays]
    load: Callable[[Setting, Arrays], Scores]
    is_cheap: bool = False
    """Then its fit on all the rows answers alone, and the others are not kept."""


def answering_fits(member: Member, recipe: Recipe) -> list[str]:
    """Which of a member's fits are averaged: one without each held-out part, and one on all."""
    if member.is_cheap:
        return [ALL_ROWS]
    return [*map(str, range(recipe.folds or 1)), *[ALL_ROWS] * recipe.refits]


def all_members() -> dict[str, Member]:
    from edgesent_ensemble import characters, networks

    return {
        **{
            name: Member(partial(networks.fit, name), partial(networks.load, name))
            for name in ("cnn", "bilstm", "cnn-bilstm")
        },
        "svm": Member(_fit_svm, _load_svm, is_cheap=True),
        "ngrams": Member(_fit_ngrams, _load_ngrams, is_cheap=True),
        "neighbours": Member(_fit_neighbours, _load_neighbours, is_cheap=True),
        "characters": Member(characters.fit, characters.load),
    }


def probabilities(logits: Reals) -> Reals:
    return softmax(logit_a_label(logits))


def _fit_svm(setting: Setting, lesson: Lesson) -> Arrays:
    """Platt's calibration, on margins from folds. Both steps are linear, and stored as one."""
    vectors, truth, svm = _unit(lesson.inputs.vectors), lesson.truth, LinearSVC(dual=False)
    folds = KFold(3, shuffle=True, random_state=setting.recipe.seed)
    margins = cross_val_predict(svm, vectors, truth, cv=folds, method="decision_function")
    platt = LogisticRegression().fit(margins.reshape(len(truth), -1), truth)
    svm.fit(vectors, truth)
    return {
        "kernel": svm.coef_.T @ platt.coef_.T,
        "bias": svm.intercept_ @ platt.coef_.T + platt.intercept_,
    }


def _load_svm(_: Setting, arrays: Arrays) -> Scores:
    return lambda inputs: probabilities(_unit(inputs.vectors) @ arrays["kernel"] + arrays["bias"])


def _unit(vectors: Floats) -> Reals:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))


def _fit_ngrams(_: Setting, lesson: Lesson) -> Arrays:
    fitted = Ngrams.fit(lesson.inputs.texts, lesson.truth)
    return {"grams": pack_words(fitted.grams), "kernel": fitted.kernel, "bias": fitted.bias}


def _load_ngrams(_: Setting, arrays: Arrays) -> Scores:
    model = Ngrams(unpack_words(arrays["grams"]), arrays["kernel"], arrays["bias"])
    return lambda inputs: probabilities(model.logits(inputs.texts))


def _fit_neighbours(_: Setting, lesson: Lesson) -> Arrays:
    return index_phrases(lesson.inputs.texts) | {"truth": lesson.truth}


def _load_neighbours(setting: Setting, arrays: Arrays) -> Scores:
    model = Neighbours(arrays, np.eye(setting.labels, dtype=np.float32)[arrays["truth"]])
    return lambda inputs: model.shares(inputs.texts)
