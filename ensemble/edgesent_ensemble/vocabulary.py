"""The ensemble's vocabularies. Each holds only what `edgesent_train.privacy` allows."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from edgesent.tokenizer import RESERVED_PIECES, UNKNOWN, split_words
from edgesent_train.privacy import MIN_TEXTS, allowed_words

_NGRAM_SIZES = (1, 2, 3)


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self._ids = {word: at for at, word in enumerate(words, start=len(RESERVED_PIECES))}

    def __contains__(self, word: object) -> bool:
        return word in self._ids

    def encode(self, texts: Iterable[Sequence[str]]) -> list[list[int]]:
        return [[self._ids.get(word, UNKNOWN) for word in text] or [UNKNOWN] for text in texts]


class NgramVocabulary:
    """Sorted 64-bit hashes. A million strings in a dict would take 100 MB, and a second to load."""

    def __init__(self, ngrams: Iterable[str]) -> None:
        hashes = _hashes(ngrams)
        self._columns = np.argsort(hashes).astype(np.int32)
        self._hashes = hashes[self._columns]

    def encode(self, texts: Iterable[str]) -> csr_matrix:
        """A row for each text, with a 1 for each n-gram of the vocabulary that it has."""
        rows = list(map(self._columns_of, texts))
        columns, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
        shape = len(rows), len(self._columns)
        return csr_matrix((np.ones(len(columns), np.float32), columns, starts), shape)

    def _columns_of(self, text: str) -> NDArray[np.int32]:
        hashes = _hashes(ngrams_of(text))
        starts, ends = self._hashes.searchsorted(hashes), self._hashes.searchsorted(hashes, "right")
        return np.unique(self._columns[starts[starts < ends]])


def _hashes(ngrams: Iterable[str]) -> NDArray[np.int64]:
    """They differ in each process, and are never stored."""
    return np.fromiter(map(hash, ngrams), np.int64)


def ngrams_of(text: str) -> list[str]:
    """Runs of words, or of Chinese characters."""
    words = split_words(text.lower())
    return [" ".join(words[at : at + n]) for n in _NGRAM_SIZES for at in range(len(words) - n + 1)]


def only_allowed(texts: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each text without the words that a vocabulary must not hold."""
    allowed = allowed_words(texts)
    return [[word for word in words if word in allowed] for words in texts]


def learn_ngrams(texts: Sequence[str]) -> list[str]:
    from sklearn.feature_extraction.text import CountVectorizer

    # Most n-grams are in one text. `min_df` drops those in far less memory than the rule would.
    counter = CountVectorizer(analyzer=ngrams_of, min_df=MIN_TEXTS)
    present, ngrams = counter.fit_transform(texts), counter.get_feature_names_out()
    return sorted(allowed_words(ngrams[row.indices].tolist() for row in present))


def pack_words(words: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def unpack_words(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode().split("\n")
