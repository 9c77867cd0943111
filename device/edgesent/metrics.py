"""How good a classifier's answers are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Reals = NDArray[np.floating[Any]]

_RESAMPLES = 1000
# Critical values for a 95% interval, by degrees of freedom.
_STUDENTS_T = (12.71, 4.3, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23)


@dataclass(frozen=True)
class ClassMetrics:
    rows: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Evaluation:
    rows: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    macro_f1: float
    calibration_error: float
    labels: tuple[str, ...]
    per_label: dict[str, ClassMetrics]
    confusion: list[list[int]]
    """One row for each true label, one column for each answer."""


@dataclass(frozen=True)
class Estimate:
    value: float
    margin: float
    """Half the width of its 95% interval."""


def evaluate(truth: ArrayLike, scores: ArrayLike, labels: Sequence[str]) -> Evaluation:
    """Compare each row's true class index with its probabilities."""
    truth, scores = np.asarray(truth), np.asarray(scores)
    answers = scores.argmax(axis=1)
    confusion = _confusion(truth, answers, len(labels))
    right, actual, answered = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    precision, recall = right / np.maximum(answered, 1), right / np.maximum(actual, 1)
    f1, macro_f1 = _f1(confusion)
    return Evaluation(
        rows=len(truth),
        accuracy=float(right.sum() / len(truth)),
        accuracy_interval=wilson_interval(int(right.sum()), len(truth)),
        macro_f1=macro_f1,
        calibration_error=calibration_error(scores.max(axis=1), answers == truth),
        labels=tuple(labels),
        per_label={
            label: ClassMetrics(
                rows=int(actual[at]),
                precision=float(precision[at]),
                recall=float(recall[at]),
                f1=float(f1[at]),
            )
            for at, label in enumerate(labels)
        },
        confusion=confusion.tolist(),
    )


def selective_metrics(right: ArrayLike, uncertain: ArrayLike) -> dict[str, float | None]:
    """Selective classification: the share of uncertain answers, and the accuracy of the rest."""
    sure = np.asarray(right)[np.logical_not(uncertain)]
    return {
        "uncertain_share": float(np.asarray(uncertain).mean()),
        "accuracy_when_sure": float(sure.mean()) if len(sure) else None,
    }


def wilson_interval(right: int, rows: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    z = 1.959964
    centre = (right + z * z / 2) / (rows + z * z)
    half_width = z * math.sqrt(right * (rows - right) / rows + z * z / 4) / (rows + z * z)
    return max(centre - half_width, 0.0), min(centre + half_width, 1.0)


def resampled_macro_f1(truth: NDArray[np.intp], scores: Reals) -> Reals:
    """The bootstrap. Every call draws the same rows, so two models' figures can be subtracted."""
    answers, rng = scores.argmax(axis=1), np.random.default_rng(0)
    draws = (rng.integers(len(truth), size=len(truth)) for _ in range(_RESAMPLES))
    confusions = (_confusion(truth[rows], answers[rows], scores.shape[1]) for rows in draws)
    return np.array([_f1(confusion)[1] for confusion in confusions])


def mean_of(samples: Sequence[float]) -> Estimate:
    if len(samples) < 2:
        return Estimate(samples[0], math.inf)
    quantile = _STUDENTS_T[min(len(samples) - 2, len(_STUDENTS_T) - 1)]
    error = np.std(samples, ddof=1) / math.sqrt(len(samples))
    return Estimate(float(np.mean(samples)), float(quantile * error))


def central_interval(draws: Reals) -> list[float]:
    return [float(end) for end in np.quantile(draws, [0.025, 0.975])]


def _confusion(truth: NDArray[Any], answers: NDArray[Any], labels: int) -> NDArray[np.intp]:
    return np.bincount(truth * labels + answers, minlength=labels**2).reshape(labels, labels)


def _f1(confusion: NDArray[np.intp]) -> tuple[Reals, float]:
    """Each label's, and their mean over the labels that occur."""
    occurrences = confusion.sum(axis=0) + confusion.sum(axis=1)
    each = 2 * confusion.diagonal() / np.maximum(occurrences, 1)
    return each, float(each[occurrences > 0].mean())


def calibration_error(confidence: Reals, right: NDArray[np.bool_]) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, over ten bins."""
    ranges = np.minimum((confidence * 10).astype(np.intp), 9)
    return float(np.abs(np.bincount(ranges, weights=confidence - right)).sum() / len(right))


def logits_per_label(logits: Reals) -> Reals:
    """Two labels may share one column, and a sigmoid of z is the softmax of [0, z]."""
    return np.pad(logits, [(0, 0), (int(logits.shape[1] == 1), 0)])


def softmax(logits: Reals) -> Reals:
    return np.asarray(np.exp(_log_softmax(logits)))


def log_loss(truth: ArrayLike, logits: Reals) -> float:
    return float(-_log_softmax(logits)[np.arange(len(logits)), np.asarray(truth)].mean())


def _log_softmax(logits: Reals) -> Reals:
    return np.asarray(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))


def sign_test(lost: int, gained: int) -> float:
    """The one-sided p-value of losing this many of the rows on which two models differ."""
    rows = lost + gained
    ways, total = 1, 0
    for wins in range(gained + 1):
        total += ways
        ways = ways * (rows - wins) // (wins + 1)
    return total / (1 << rows)
