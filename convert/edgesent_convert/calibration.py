"""Calibrating confidence and choosing the threshold for `uncertain`, on dev data."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binom

from edgesent.metrics import Reals, log_loss

# The lower limit stops a small dev set with no mistakes from making every answer look certain.
_TEMPERATURES = np.geomspace(0.5, 20, 200)
_UNCERTAIN_SHARE = 0.15
# The limits of a threshold, where 0 is the confidence of a uniform guess and 1 is certainty.
_THRESHOLD_RANGE, _TOPIC_THRESHOLD_RANGE = (0.2, 0.5), (0.05, 0.98)
_MAX_UNCERTAIN_SHARE_OF_TOPICS, _TOLERANCE_RISK = 0.19, 0.15
_MAX_THRESHOLD_FOR_ACCURACY = 0.95


def fit_temperature(truth: ArrayLike, logits: Reals) -> float:
    """Temperature scaling (Guo et al. 2017): the divisor of the logits with the least log loss."""
    return round(float(min(_TEMPERATURES, key=lambda t: log_loss(truth, logits / t))), 3)


def fit_threshold(scores: Reals) -> float:
    """The confidence below which the least sure dev texts lie."""
    threshold = np.quantile(scores.max(axis=1), _UNCERTAIN_SHARE)
    return _clipped(threshold, scores.shape[1], _THRESHOLD_RANGE)


def fit_topic_threshold(scores: Reals, readable: ArrayLike) -> float:
    """As high as the texts of known topics allow, so that those of no topic fall below it.

    It is a tolerance limit (Wilks 1941), so a small dev set gives a cautious threshold.
    """
    confidences = np.sort(scores.max(axis=1) * np.asarray(readable))
    rank = int(binom.ppf(_TOLERANCE_RISK, len(scores), _MAX_UNCERTAIN_SHARE_OF_TOPICS))
    threshold = confidences[rank - 1] if rank else 0
    return _clipped(threshold, scores.shape[1], _TOPIC_THRESHOLD_RANGE)


def fit_threshold_for_accuracy(scores: Reals, truth: ArrayLike, min_accuracy: float) -> float:
    """The lowest confidence above which the dev rows are at least this accurate."""
    order = np.argsort(-scores.max(axis=1))
    is_right = (scores.argmax(axis=1) == truth)[order]
    accuracies = is_right.cumsum() / np.arange(1, len(order) + 1)
    accurate_enough = scores.max(axis=1)[order][accuracies >= min_accuracy]
    return round(float(accurate_enough.min(initial=_MAX_THRESHOLD_FOR_ACCURACY)), 3)


def _clipped(threshold: float, labels: int, limits: tuple[float, float]) -> float:
    uniform = 1 / labels
    lowest, highest = (uniform + part * (1 - uniform) for part in limits)
    return round(float(np.clip(threshold, lowest, highest)), 3)
