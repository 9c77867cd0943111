"""The members that are linear models."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, diags

from edgesent.metrics import Reals
from edgesent_ensemble.features import Arrays
from edgesent_ensemble.member import Member, Scorer, TrainSet, probabilities
from edgesent_train.privacy import MIN_TEXTS

_TINY = 1e-12  # in place of the norm of a text with no known word


class Svm(Member):
    uses_final_fit_only = True

    def fit(self, train_set: TrainSet) -> Arrays:
        from edgesent_ensemble.svm import fit_svm

        vectors = _unit_rows(train_set.inputs.vectors)
        return fit_svm(vectors, train_set.truth, self.recipe.seed, dual=False)

    def load(self, arrays: Arrays) -> Scorer:
        return lambda inputs: _scores(arrays, _unit_rows(inputs.vectors))


class NgramRegression(Member):
    uses_final_fit_only = reads_ngrams = True

    def fit(self, train_set: TrainSet) -> Arrays:
        from edgesent_train.ngrams import fit_nbsvm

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
        from edgesent_ensemble.svm import fit_svm

        present, truth = train_set.inputs.ngrams, train_set.truth
        counts = _document_frequencies(present)
        weights = (counts > 0) * np.log((len(truth) + 1) / np.maximum(counts, 1)) ** 2
        svm = fit_svm(_tfidf(present, weights), truth, self.recipe.seed, C=0.5, tol=0.01, dual=True)
        return svm | {"idf": weights}

    def load(self, arrays: Arrays) -> Scorer:
        return lambda inputs: _scores(arrays, _tfidf(inputs.ngrams, arrays["idf"]))


def _unit_rows(vectors: Reals) -> Reals:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), _TINY))


def unit_sparse_rows(matrix: csr_matrix) -> csr_matrix:
    """Scales `matrix` in place."""
    norms = np.sqrt(matrix.power(2).sum(axis=1).A1)
    matrix.data /= np.repeat(np.maximum(norms, _TINY), matrix.getnnz(axis=1))
    return matrix


def _tfidf(present: csr_matrix, weights: Reals) -> csr_matrix:
    """A product with a diagonal matrix would visit the whole vocabulary for each text."""
    weighted = weights[present.indices], present.indices, present.indptr
    return unit_sparse_rows(csr_matrix(weighted, present.shape))


def _document_frequencies(present: csr_matrix) -> NDArray[np.int32]:
    """Zero for an n-gram that is in the vocabulary only because of the held-out rows.

    A new text cannot add to the vocabulary, so such n-grams would inflate the held-out scores.
    """
    counts = present.getnnz(axis=0)
    return np.where(counts >= MIN_TEXTS, counts, 0)


def _scores(arrays: Arrays, features: Reals) -> Reals:
    return probabilities(features @ arrays["kernel"] + arrays["bias"])
