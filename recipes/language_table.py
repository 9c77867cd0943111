"""Makes the table by which `edgesent.languages` tells languages apart, from wordfreq's lists.

It has all of wordfreq's languages, and knows most words of those that have a shipped model.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import pairwise_distances_argmin

from edgesent.languages import UNDETERMINED, UNITS_PER_NAT, UNKNOWN_WORD, subwords, word_key
from edgesent.metrics import Reals
from edgesent.tokenizer import split_words

Frequencies = Mapping[str, float]

_MIN_CENTIBELS = 700  # a frequency of 1e-7
# A word of any language may stray into any other, as a name or a loanword.
_STRAY_SHARE, _MIN_FREQUENCY = 1e-3, 3e-8
_WORDS = {"shipped": 22_000, "neighbour": 12_000, "latin": 4_000, "other": 1_500}
_COMMON_WORDS = {"shipped": 700, "neighbour": 100, "latin": 30, "other": 20}
_NEIGHBOURS = ("it", "ca")
_SUBWORDS_PER_LANGUAGE, _WORDS_FOR_SUBWORDS = 2_500, 20_000
# Trigrams overlap, so they are far from the independent evidence that naive Bayes assumes.
_TRIGRAM_WEIGHT = 0.3
_UNKNOWN_WORD_NATS = {"shipped": 0.0, "neighbour": 0.5, "latin": 1.0, "other": 1.0}
_UNDETERMINED_NATS = 6.0
_DISTINCT_ROWS = 8_192


def word_frequencies() -> dict[str, Frequencies]:
    """For each language, the frequency of each word as the tokenizer spells it."""
    import wordfreq

    lists: dict[str, Frequencies] = {}
    for language in sorted(wordfreq.available_languages()):
        lists[language] = found = defaultdict(float)
        for centibels, words in enumerate(wordfreq.get_frequency_list(language)[:_MIN_CENTIBELS]):
            for word in split_words(" ".join(words)):
                found[word] += 10 ** (-centibels / 100)
    return lists


def write_table(lists: Mapping[str, Frequencies], shipped: Sequence[str], out: Path) -> None:
    lists = {code: {w: p for w, p in f.items() if w[0].isalpha()} for code, f in lists.items()}
    ranked = {code: sorted(f, key=f.__getitem__, reverse=True) for code, f in lists.items()}
    kinds = {code: _kind(code, words, shipped) for code, words in ranked.items()}
    words = _union(ranked[code][: _WORDS[kind]] for code, kind in kinds.items())
    common = _union(ranked[code][: _COMMON_WORDS[kind]] for code, kind in kinds.items())
    word_shares = _matrix(words, lists.values())

    counts = [_subword_shares(each[:_WORDS_FOR_SUBWORDS]) for each in ranked.values()]
    pieces = _union(list(each)[:_SUBWORDS_PER_LANGUAGE] for each in counts)
    piece_shares = _matrix(pieces, counts)
    weights = np.array([[_TRIGRAM_WEIGHT if piece[0] == "#" else 1] for piece in pieces])

    nats = np.vstack(
        [_evidence(word_shares, _MIN_FREQUENCY), weights * _evidence(piece_shares, 1e-5)]
    )
    nats = np.pad(nats, ((0, 0), (0, 1)))
    unknown = [*(_UNKNOWN_WORD_NATS[kind] for kind in kinds.values()), _UNDETERMINED_NATS]
    scores = np.round(2 * np.vstack([nats, unknown])) * UNITS_PER_NAT / 2
    importance = np.concatenate([word_shares.max(axis=1), piece_shares.max(axis=1) / 30, [1]])
    distinct, rows = _vector_quantized(scores, importance)
    keys, firsts = np.unique([*map(word_key, [*words, *pieces, UNKNOWN_WORD])], return_index=True)
    np.savez_compressed(
        out,
        languages=[*lists, UNDETERMINED],
        shipped=shipped,
        key_gaps=np.diff(keys, prepend=0).astype(np.uint32),
        rows=rows[firsts].astype(np.uint16),
        scores=distinct,
        common=np.frombuffer(" ".join(common).encode(), np.uint8),
    )


def _kind(language: str, ranked: Sequence[str], shipped: Sequence[str]) -> str:
    if language in shipped:
        return "shipped"
    if language in _NEIGHBOURS:
        return "neighbour"
    return "latin" if sum(map(str.isascii, ranked[:100])) > 50 else "other"


def _union(lists: Iterable[Iterable[str]]) -> list[str]:
    return sorted({item for each in lists for item in each})


def _matrix(keys: Sequence[str], columns: Iterable[Frequencies]) -> Reals:
    return np.array([[column.get(key, 0) for key in keys] for column in columns], np.float32).T


def _subword_shares(words: Sequence[str]) -> Frequencies:
    """The commonest first. Each word counts once, since the words to be scored are rare ones."""
    counts = Counter(piece for word in words for piece in subwords(word))
    return {piece: count / len(words) for piece, count in counts.most_common()}


def _evidence(shares: Reals, floor: float) -> Reals:
    return np.asarray(np.log1p(shares / (_STRAY_SHARE * shares.max(axis=1, keepdims=True) + floor)))


def _vector_quantized(
    scores: Reals, importance: Reals
) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """The rows that matter most, and for each row of `scores` the index of the nearest of them."""
    distinct, rows = np.unique(scores.astype(np.uint8), axis=0, return_inverse=True)
    kept = distinct[np.argsort(-np.bincount(rows, importance), kind="stable")[:_DISTINCT_ROWS]]
    nearest = pairwise_distances_argmin(distinct.astype(np.float32), kept.astype(np.float32))
    return kept, nearest[rows]
