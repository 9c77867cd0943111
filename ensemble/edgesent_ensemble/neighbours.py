"""A vote of the training texts that share rare phrases with a text."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from edgesent.metrics import Reals
from edgesent_ensemble.features import Arrays
from edgesent_ensemble.member import Lesson, Member, Scores
from edgesent_train.ngrams import PHRASES

# A phrase in more texts says little of which are alike. This also bounds the work for a text.
_MAX_TEXTS_A_PHRASE = 200
# Each label starts with the vote of one text that is this alike.
_PRIOR_LIKENESS = 0.2
_TEXTS_AT_ONCE = 256
_HASHER = HashingVectorizer(n_features=2**31 - 1, norm=None, dtype=np.float32, **PHRASES)


class Neighbours(Member):
    is_cheap = True

    def fit(self, lesson: Lesson) -> Arrays:
        """The hashes of the rare phrases, and for each one the rows that hold it."""
        seen = _HASHER.transform(lesson.inputs.texts).tocoo()
        hashes, counts = np.unique(seen.col, return_counts=True)
        is_rare = counts < _MAX_TEXTS_A_PHRASE
        return {
            "hashes": hashes[is_rare],
            "counts": counts[is_rare].astype(np.uint8),
            "rows": seen.row[np.argsort(seen.col, kind="stable")][np.repeat(is_rare, counts)],
            "truth": lesson.truth,
        }

    def load(self, arrays: Arrays) -> Scores:
        index = _Index(arrays, self.labels)
        return lambda inputs: index.vote(inputs.texts)


class _Index:
    def __init__(self, arrays: Arrays, labels: int) -> None:
        self._hashes = arrays["hashes"]
        self._votes = votes = np.eye(labels, dtype=np.float32)[arrays["truth"]]
        counts = arrays["counts"].astype(np.int32)
        self._rarity = np.log((len(votes) + 1) / counts, dtype=np.float32)
        starts = np.concatenate([[0], np.cumsum(counts)])
        holders = np.repeat(self._rarity, counts), arrays["rows"], starts
        self._holders = csr_matrix(holders, (len(counts), len(votes)))
        squares = np.bincount(self._holders.indices, self._holders.data**2, len(votes))
        self._holders.data /= np.sqrt(squares, dtype=np.float32)[self._holders.indices]

    def vote(self, texts: Sequence[str]) -> Reals:
        """Each text votes with the square of its cosine, so that a few close ones decide."""
        tally = np.full((len(texts), self._votes.shape[1]), _PRIOR_LIKENESS**2)
        for start in range(0, len(texts) if len(self._hashes) else 0, _TEXTS_AT_ONCE):
            batch = slice(start, start + _TEXTS_AT_ONCE)
            tally[batch] += (self._phrases(texts[batch]) @ self._holders).power(2) @ self._votes
        return np.asarray(tally / tally.sum(axis=1, keepdims=True))

    def _phrases(self, texts: Sequence[str]) -> csr_matrix:
        seen = _HASHER.transform(texts)
        at = np.searchsorted(self._hashes, seen.indices) % len(self._hashes)
        weights = self._rarity[at] * (self._hashes[at] == seen.indices)
        phrases = csr_matrix((weights, at, seen.indptr), (len(texts), len(self._hashes)))
        phrases.eliminate_zeros()
        return normalize(phrases)
