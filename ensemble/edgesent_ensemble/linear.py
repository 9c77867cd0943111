"""The members that are linear models."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, diags
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from edgesent.metrics import Reals
from edgesent_ensemble.features import Arrays
from edgesent_ensemble.member import Member, Scorer, TrainSet, probabilities
from edgesent_train.ngrams import fit_nbsvm
from edgesent_train.privacy import MIN_TEXTS


class Svm(Member):
    uses_final_fit_only = True

    def fit(self, train_set: TrainSet) -> Arrays:
        svm = LinearSVC(dual=False, random_state=self.recipe.seed)
        return _fit_calibrated(svm, normalize(train_set.inputs.vectors), train_set.truth)

    def load(self, arrays: Arrays) -> Scorer:
        return lambda inputs: _scores(arrays, normalize(inputs.vectors))


class NgramRegression(Member):
    uses_final_fit_only = reads_ngrams = True

    def fit(self, train_set: TrainSet) -> Arrays:
        present = train_set.inputs.ngrams
        is_known = _document_frequencies(present) > 0
        kernel, bias = fit_nbsvm(present @ diags(is_known, dtype=np.float32), train_set.truth)
        return {"kernel": kernel, "bias": bias}

    def load(self, arrays: Arrays) -> Scorer:
        return lambda inputs: _scores(arrays, inputs.ngrams)


class TfidfSvm(Member):
    """The IDF is squared, so rare n-grams, such as a product's name, count most."""

    uses_final_fit_only = reads_ngrams = True

    def fit(self, train_set: TrainSet) -> Arrays:
        present, truth = train_set.inputs.ngrams, train_set.truth
        counts = _document_frequencies(present)
        weights = (counts > 0) * np.log((len(truth) + 1) / np.maximum(counts, 1)) ** 2
        svm = LinearSVC(C=0.5, tol=0.01, dual=True, random_state=self.recipe.seed)
        return _fit_calibrated(svm, normalize(present @ diags(weights)), truth) | {"idf": weights}

    def load(self, arrays: Arrays) -> Scorer:
        weights = diags(arrays["idf"])
        return lambda inputs: _scores(arrays, normalize(inputs.ngrams @ weights))


def _document_frequencies(present: csr_matrix) -> NDArray[np.int32]:
    """Zero for an n-gram that is in the vocabulary only because of the held-out rows.

    A new text cannot add to the vocabulary, so such n-grams would inflate the held-out scores.
    """
    counts = present.getnnz(axis=0)
    return np.where(counts >= MIN_TEXTS, counts, 0)


def _fit_calibrated(svm: LinearSVC, features: Reals, truth: NDArray[np.int32]) -> Arrays:
    """Platt scaling, on cross-validated margins. Both steps are linear, and are stored as one."""
    folds = StratifiedKFold(3, shuffle=True, random_state=svm.random_state)
    margins = cross_val_predict(svm, features, truth, cv=folds, method="decision_function")
    platt = LogisticRegression().fit(margins.reshape(len(truth), -1), truth)
    svm.fit(features, truth)
    return {
        "kernel": svm.coef_.T @ platt.coef_.T,
        "bias": svm.intercept_ @ platt.coef_.T + platt.intercept_,
    }


def _scores(arrays: Arrays, features: Reals) -> Reals:
    return probabilities(features @ arrays["kernel"] + arrays["bias"])
