"""Fitting the bag-of-words branch: linear classifiers on TF-IDF and on pretrained word vectors.

The vectors let the model generalize from a word to its synonyms. A text's vector is a weighted
sum of its words' vectors, so the fitted model still reduces to one weight for each word.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.preprocessing import normalize
from sklearn.utils.class_weight import compute_sample_weight

from edgesent.metrics import Reals, logits_per_label, softmax
from edgesent_train.bag_of_words import BagOfWords
from edgesent_train.batching import Encoded
from edgesent_train.vectors import shipped_vectors
from edgesent_train.weights import Floats

_INVERSE_PENALTY, _RIDGE_PENALTY = 3, 1.5
# The sum of logistic and ridge regression is about a point better than either alone. These
# weights also bring the penalized logits near their calibrated size.
_LOGISTIC_WEIGHT, _RIDGE_WEIGHT = 1.5, 3.0
# The usual norm of a text's vector. That of its TF-IDF features is 1.
_VECTOR_NORM = 0.6
_MAX_UNITS = 64
# Nearly all sums then pass through tanh with little distortion, and still span many int8 steps.
_LARGE_SUM, _LARGE_QUANTILE = 0.7, 0.99
# sigmoid(1 - 2.6 tanh(n / 2)) is nearly proportional to n ** -0.5, for n from 0.5 to 5.
_GATE_BIAS, _GATE_WEIGHT = 1.0, -2.6
_SHARES, _INVERSE_TEMPERATURES = np.linspace(0.025, 0.975, 20), np.geomspace(0.5, 8, 9)
# On topics, the best share is usually about 0.9, and a few dev rows would often choose less.
_TOPIC_PRIOR = _SHARES**8


def fit_bag_of_words(
    pieces: Sequence[str], train: Encoded, dev: Encoded, dev_logits: Floats, topics: bool
) -> BagOfWords | None:
    """`dev_logits` are those of the network that it will join. None if it learns nothing."""
    count = CountVectorizer(
        analyzer=list, vocabulary=range(len(pieces)), dtype=np.float32
    ).transform
    counts = count(train.sequences)
    idf = TfidfTransformer().fit(counts).idf_.astype(np.float32)
    features, dev_features = (
        normalize(each.multiply(idf).tocsr()) for each in (counts, count(dev.sequences))
    )
    kernel, bias = _regress(features, train, shipped_vectors(pieces))

    # A truncated SVD of the logits bounds the number of units, however many labels there are.
    directions = np.linalg.svd(features @ kernel, full_matrices=False).Vh
    directions = directions[: min(max(len(bias) - 1, 1), _MAX_UNITS)]
    words = idf[:, np.newaxis] * (kernel @ directions.T)
    scales = np.quantile(np.abs(counts @ words), _LARGE_QUANTILE, axis=0) / _LARGE_SUM
    if not scales.all():
        return None

    # One more unit adds up the squared norm of the features, and the gate divides by its root.
    lengths = idf**2 / (2 * np.median(counts @ idf**2))
    gates = expit(_GATE_BIAS + _GATE_WEIGHT * np.tanh(counts @ lengths))
    gain = np.median(gates * np.sqrt(counts.power(2) @ idf**2))
    head_kernel = np.pad(directions * scales[:, np.newaxis] / gain, [(0, 1), (0, 0)])
    logits = logits_per_label(dev_features @ kernel + bias)
    return BagOfWords(
        np.column_stack([words / scales, lengths]).astype(np.float32),
        head_kernel.astype(np.float32),
        bias,
        _fit_share(dev, dev_logits, logits, _TOPIC_PRIOR if topics else np.ones_like(_SHARES)),
        _GATE_BIAS,
        _GATE_WEIGHT,
    )


def _regress(features: sparse.csr_matrix, train: Encoded, vectors: Floats) -> tuple[Floats, Floats]:
    """A weight for each piece and output, and a bias for each output."""
    # Centring removes what all of the user's texts have in common.
    frequencies = np.asarray(features.sum(axis=0)).ravel()
    known = vectors.any(axis=1, keepdims=True)
    vectors = known * (vectors - frequencies @ vectors / frequencies.sum())
    vectors *= _VECTOR_NORM / (np.sqrt(np.square(features @ vectors).sum(axis=1).mean()) or 1)

    seen = np.flatnonzero(frequencies)
    both = sparse.hstack([features[:, seen], features @ vectors]).tocsr()
    logistic = LogisticRegression(C=_INVERSE_PENALTY, class_weight="balanced", max_iter=1000)
    ridge = RidgeClassifier(_RIDGE_PENALTY, class_weight="balanced", tol=0.01)
    logistic.fit(both, train.truth)
    ridge.fit(both, train.truth)
    coefficients = _LOGISTIC_WEIGHT * logistic.coef_ + _RIDGE_WEIGHT * ridge.coef_
    bias = _LOGISTIC_WEIGHT * logistic.intercept_ + _RIDGE_WEIGHT * ridge.intercept_
    of_pieces, of_vectors = np.split(coefficients.T, [len(seen)])
    kernel = vectors @ of_vectors
    kernel[seen] += of_pieces
    return kernel, bias.astype(np.float32)


def _fit_share(dev: Encoded, network: Reals, bag: Reals, prior: Reals) -> float:
    """The posterior mean of the branch's weight, which a few dev rows move less than its mode."""
    network_spread, bag_spread = (logits.std(axis=1).mean() or 1 for logits in (network, bag))
    row_weights, rows = compute_sample_weight("balanced", dev.truth), np.arange(len(dev.truth))

    def log_likelihood(share: float) -> float:
        mixed = (1 - share) * network / network_spread + share * bag / bag_spread
        scores = (softmax(factor * mixed)[rows, dev.truth] for factor in _INVERSE_TEMPERATURES)
        return float(max(row_weights @ np.log(each + 1e-6) for each in scores))

    posterior = softmax(np.log([prior]) + list(map(log_likelihood, _SHARES)))[0]
    share = posterior @ _SHARES
    return float(share / bag_spread / (share / bag_spread + (1 - share) / network_spread))
