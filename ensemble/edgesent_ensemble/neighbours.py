"""Weighted nearest neighbours, by the cosine of TF-IDF vectors of rare n-grams.

It stores a hash of nearly every n-gram of every training text, and anyone with the folder can
confirm a guessed phrase. So it is not in the default set of members.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix

from edgesent.metrics import Reals
from edgesent_ensemble.features import Arrays
from edgesent_ensemble.linear import unit_sparse_rows
from edgesent_ensemble.member import Member, Scorer, TrainSet
from edgesent_ensemble.vocabulary import ngrams_of

# A more common n-gram says little about similarity. This also bounds the work for a text.
_MAX_TEXTS_PER_NGRAM = 200
# Each label starts with the vote of one text of this similarity.
_PRIOR_SIMILARITY = 0.2
_BATCH_SIZE = 256


class Neighbours(Member):
    uses_final_fit_only = True

    def fit(self, train_set: TrainSet) -> Arrays:
        """An inverted index: the hash of each rare n-gram, and the rows that hold it."""
        seen = _hashed(train_set.inputs.texts).tocoo()
        hashes, counts = np.unique(seen.col, return_counts=True)
        is_rare = counts < _MAX_TEXTS_PER_NGRAM
        return {
            "hashes": hashes[is_rare],
            "counts": counts[is_rare].astype(np.uint8),
            "rows": seen.row[np.argsort(seen.col, kind="stable")][np.repeat(is_rare, counts)],
            "truth": train_set.truth,
        }

    def load(self, arrays: Arrays) -> Scorer:
        index = _Index(arrays, self.labels)
        return lambda inputs: index.vote(inputs.texts)


class _Index:
    def __init__(self, arrays: Arrays, labels: int) -> None:
        self._hashes = arrays["hashes"]
        self._votes = votes = np.eye(labels, dtype=np.float32)[arrays["truth"]]
        counts = arrays["counts"].astype(np.int32)
        self._idf = np.log((len(votes) + 1) / counts, dtype=np.float32)
        starts = np.concatenate([[0], np.cumsum(counts)])
        postings = np.repeat(self._idf, counts), arrays["rows"], starts
        self._postings = csr_matrix(postings, (len(counts), len(votes)))
        squares = np.bincount(self._postings.indices, self._postings.data**2, len(votes))
        self._postings.data /= np.sqrt(squares, dtype=np.float32)[self._postings.indices]

    def vote(self, texts: Sequence[str]) -> Reals:
        """Each text votes with the square of its cosine, so that a few close ones decide."""
        votes = np.full((len(texts), self._votes.shape[1]), _PRIOR_SIMILARITY**2)
        for start in range(0, len(texts) if len(self._hashes) else 0, _BATCH_SIZE):
            batch = slice(start, start + _BATCH_SIZE)
            votes[batch] += (self._tfidf(texts[batch]) @ self._postings).power(2) @ self._votes
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def _tfidf(self, texts: Sequence[str]) -> csr_matrix:
        seen = _hashed(texts)
        at = np.searchsorted(self._hashes, seen.indices) % len(self._hashes)
        weights = self._idf[at] * (self._hashes[at] == seen.indices)
        tfidf = csr_matrix((weights, at, seen.indptr), (len(texts), len(self._hashes)))
        tfidf.eliminate_zeros()
        return unit_sparse_rows(tfidf)


def _hashed(texts: Sequence[str]) -> csr_matrix:
    from sklearn.feature_extraction.text import HashingVectorizer

    options = {"n_features": 2**31 - 1, "binary": True, "norm": None, "dtype": np.float32}
    return HashingVectorizer(analyzer=ngrams_of, **options).transform(texts)
