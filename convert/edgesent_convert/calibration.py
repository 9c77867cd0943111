"""Making confidence mean what it says, on dev data."""

import numpy as np
from numpy.typing import ArrayLike

from edgesent.metrics import Reals, log_loss

# The floor stops a small dev set with no mistakes from making every answer look certain.
_TEMPERATURES = np.geomspace(0.5, 20, 200)
_UNCERTAIN_SHARE = 0.15
# How far the threshold may lie along the way from a blind guess to certainty.
_THRESHOLD_RANGE = (0.2, 0.5)


def fit_temperature(truth: ArrayLike, logits: Reals) -> float:
    """The divisor of the logits that gives the least log loss. It changes no label."""
    return round(float(min(_TEMPERATURES, key=lambda t: log_loss(truth, logits / t))), 3)


def fit_threshold(scores: Reals) -> float:
    """The confidence below which the least sure dev texts lie."""
    guess = 1 / scores.shape[1]
    lowest, highest = (guess + part * (1 - guess) for part in _THRESHOLD_RANGE)
    threshold = np.quantile(scores.max(axis=1), _UNCERTAIN_SHARE)
    return round(float(np.clip(threshold, lowest, highest)), 3)
