"""Logistic regression on n-grams with naive Bayes weights (NBSVM; Wang and Manning, 2012)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from edgesent.metrics import Reals


def fit_nbsvm(present: Any, truth: NDArray[Any]) -> tuple[Reals, Reals]:
    """The kernel and bias for a sparse matrix of texts by n-grams. Two labels need one column."""
    labels, columns, biases = np.unique(truth), [], []
    for label in labels[1:] if len(labels) == 2 else labels:
        chosen = truth == label
        inside, outside = (1 + np.asarray(present[side].sum(axis=0)) for side in (chosen, ~chosen))
        ratios = np.log(inside / inside.sum() * outside.sum() / outside)
        regression = LogisticRegression(C=0.5, solver="liblinear")
        regression.fit(present.multiply(ratios).tocsr(), chosen)
        columns.append((regression.coef_ * ratios)[0])
        biases.append(regression.intercept_[0])
    return np.stack(columns, 1), np.array(biases)
