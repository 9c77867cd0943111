"""Fitting a linear SVM whose scores are probabilities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import LinearSVC

from edgesent.metrics import Reals
from edgesent_ensemble.features import Arrays


def fit_svm(features: Reals, truth: NDArray[np.int32], seed: int, **options: Any) -> Arrays:
    """Platt scaling, on cross-validated margins. Both steps are linear, and are stored as one."""
    svm = LinearSVC(random_state=seed, **options)
    folds = StratifiedKFold(3, shuffle=True, random_state=seed)
    margins = cross_val_predict(svm, features, truth, cv=folds, method="decision_function")
    platt = LogisticRegression().fit(margins.reshape(len(truth), -1), truth)
    svm.fit(features, truth)
    return {
        "kernel": svm.coef_.T @ platt.coef_.T,
        "bias": svm.intercept_ @ platt.coef_.T + platt.intercept_,
    }
