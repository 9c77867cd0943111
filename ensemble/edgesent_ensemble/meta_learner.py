"""The meta-learner of stacking (Wolpert, 1992): a small network over the members' scores."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgesent.metrics import Reals
from edgesent_ensemble.features import Arrays
from edgesent_ensemble.member import probabilities


def fit_meta_learner(scores: Sequence[Reals], truth: NDArray[Any], seed: int) -> Arrays:
    """`scores` are each member's, for rows that it did not train on."""
    from sklearn.neural_network import MLPClassifier

    units = scores[0].shape[1]  # one for each label; more units overfit the held-out rows
    network = MLPClassifier(
        [units], "tanh", solver="lbfgs", alpha=0.3, max_iter=500, random_state=seed
    )
    with warnings.catch_warnings(action="ignore"):  # L-BFGS warns when it reaches max_iter
        network.fit(_meta_features(scores), truth)
    names = "hidden_kernel", "kernel", "hidden_bias", "bias"
    return dict(zip(names, [*network.coefs_, *network.intercepts_], strict=True))


def combine(arrays: Arrays, scores: Sequence[Reals]) -> Reals:
    hidden = np.tanh(_meta_features(scores) @ arrays["hidden_kernel"] + arrays["hidden_bias"])
    return probabilities(hidden @ arrays["kernel"] + arrays["bias"])


def _meta_features(scores: Sequence[Reals]) -> Reals:
    """Centred log probabilities."""
    logs = [np.log(np.clip(member, 1e-5, 1)) for member in scores]
    return np.hstack([(part - part.mean(axis=1, keepdims=True)) / 2 for part in logs])
