"""The ensemble's vocabularies. Each holds only what `edgesent_train.privacy` allows."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer

from edgesent.tokenizer import RESERVED_PIECES, UNKNOWN
from edgesent_train.ngrams import NGRAMS
from edgesent_train.privacy import MIN_TEXTS, allowed_words


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self._ids = {word: at for at, word in enumerate(words, start=len(RESERVED_PIECES))}

    def __contains__(self, word: object) -> bool:
        return word in self._ids

    def encode(self, texts: Iterable[Sequence[str]]) -> list[list[int]]:
        return [[self._ids.get(word, UNKNOWN) for word in text] or [UNKNOWN] for text in texts]


def only_allowed(texts: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each text without the words that a vocabulary must not hold."""
    allowed = allowed_words(texts)
    return [[word for word in words if word in allowed] for words in texts]


def learn_ngrams(texts: Sequence[str]) -> list[str]:
    # Most n-grams are in one text. `min_df` drops those in far less memory than the rule would.
    counter = CountVectorizer(min_df=MIN_TEXTS, **NGRAMS)
    present, ngrams = counter.fit_transform(texts), counter.get_feature_names_out()
    return sorted(allowed_words(ngrams[row.indices].tolist() for row in present))


def pack_words(words: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def unpack_words(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode().split("\n")
