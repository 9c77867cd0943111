"""The small network that weighs the members' answers."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.neural_network import MLPClassifier

from edgesent.metrics import Reals
from edgesent_ensemble.features import Arrays
from edgesent_ensemble.member import probabilities


def fit_second_level(scores: Sequence[Reals], truth: NDArray[Any], seed: int) -> Arrays:
    """`scores` are each member's, for rows that it did not train on."""
    units = scores[0].shape[1]  # one a label: more only fitted the noise of the held-out rows
    network = MLPClassifier(
        [units], "tanh", solver="lbfgs", alpha=0.3, max_iter=500, random_state=seed
    )
    with warnings.catch_warnings(action="ignore"):  # that it could have gone on for longer
        network.fit(_evidence(scores), truth)
    names = "hidden_kernel", "kernel", "hidden_bias", "bias"
    return dict(zip(names, [*network.coefs_, *network.intercepts_], strict=True))


def combine(arrays: Arrays, scores: Sequence[Reals]) -> Reals:
    hidden = np.tanh(_evidence(scores) @ arrays["hidden_kernel"] + arrays["hidden_bias"])
    return probabilities(hidden @ arrays["kernel"] + arrays["bias"])


def _evidence(scores: Sequence[Reals]) -> Reals:
    logs = [np.log(np.clip(member, 1e-5, 1)) for member in scores]
    return np.hstack([(part - part.mean(axis=1, keepdims=True)) / 2 for part in logs])
