"""Builds the table by which `edgesent.languages` tells languages apart.

It has all of wordfreq's languages, and knows most words of those that have a shipped model.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans

from edgesent.languages import UNDETERMINED, UNITS_PER_NAT, UNKNOWN_WORD, key_of, subwords
from edgesent.metrics import Reals
from edgesent.tokenizer import split_words

Frequencies = Mapping[str, float]

_MIN_CENTIBELS = 700  # wordfreq's unit; a frequency of 1e-7
_FEEDBACK_WEIGHT = 0.3
_MARKUP = ("http", "rt", "amp", "lt", "gt")
_WORDS_FOR_SUBWORDS, _SUBWORDS_PER_LANGUAGE = 15_000, 2_000
_MIN_SCRIPT_SHARE = 0.01  # every list has a few words in other scripts
_NEAR_CODES, _FAR_CODES = 6_000, 4_500
# Naive Bayes takes features to be independent, and these are far from it.
_TRIGRAM_WEIGHT, _ACCENT_WEIGHT, _HAN_WEIGHT = 0.35, 0.6, 0.6
_UNKNOWN_IN_UNDETERMINED = 4.0


@dataclass(frozen=True)
class _Coverage:
    words: int
    common_words: int
    unknown_word_nats: float
    """The fewer of its words the table has, the more an unknown word speaks for a language."""


_SHIPPED, _NEIGHBOUR = _Coverage(22_000, 300, 0), _Coverage(12_000, 100, 1)
_LATIN_SCRIPT, _OTHER_SCRIPT = _Coverage(4_000, 30, 1.5), _Coverage(1_000, 20, 1.5)
_NEIGHBOURS = ("ca", "it")
_COMMON_IN_FIRST = 3_500


def frequencies(language: str, split: Callable[[str], list[str]]) -> Frequencies:
    """Of whatever `split` finds in the language's words."""
    import wordfreq
    from wordfreq.chinese import SIMPLIFIED_MAP

    found: dict[str, float] = defaultdict(float)
    for centibels, words in enumerate(wordfreq.get_frequency_list(language)[:_MIN_CENTIBELS]):
        for feature, count in Counter(split(" ".join(words))).items():
            found[feature] += count * 10 ** (-centibels / 100)
    if language == "zh":  # wordfreq lists only the simplified forms
        for traditional, simplified in SIMPLIFIED_MAP.items():
            if simplified in found:
                found[chr(traditional)] += found[simplified] / 2
    return found


def with_feedback(general: Frequencies, texts: Sequence[str]) -> Frequencies:
    """Words such as "overcharged" are rare, but not in feedback. Each text weighs the same."""
    weight = _FEEDBACK_WEIGHT if texts else 0
    mixed = defaultdict(float, {word: (1 - weight) * share for word, share in general.items()})
    for words in map(split_words, texts):
        for word in words:
            mixed[word] += weight / len(words) / len(texts)
    return mixed


def write_table(
    word_lists: Mapping[str, Frequencies],
    accent_lists: Mapping[str, Frequencies],
    shipped: Sequence[str],
    out: Path,
) -> None:
    near = [*shipped, *(language for language in _NEIGHBOURS if language not in shipped)]
    word_lists = {language: word_lists[language] for language in [*near, *word_lists]}
    ranked = {
        language: sorted((word for word in each if word[0].isalpha()), key=lambda w: (-each[w], w))
        for language, each in word_lists.items()
    }
    coverage = {language: _coverage(language, ranked[language], shipped) for language in ranked}
    is_latin = np.array([_is_latin(words) for words in ranked.values()])

    def evidence(
        features: list[str], lists: Iterable[Frequencies], stray_share: float, floor: float
    ) -> tuple[Reals, Reals]:
        """Scores in nats, with an average language for the undetermined, and top frequencies."""
        shares = np.array([[each.get(f, 0) for f in features] for each in lists], np.float32).T
        top = shares.max(axis=1)
        nats = np.log1p(shares / (stray_share * top[:, np.newaxis] + floor))
        return np.column_stack([nats, nats[:, is_latin].mean(axis=1)]), top

    words = _union(ranked[language][: coverage[language].words] for language in ranked)
    word_nats, word_shares = evidence(words, word_lists.values(), 5e-4, 2e-8)
    word_nats[[0x3400 <= ord(word[0]) < 0xA000 for word in words]] *= _HAN_WEIGHT

    subword_lists = [_subword_shares(each[:_WORDS_FOR_SUBWORDS]) for each in ranked.values()]
    pieces = _union(list(each)[:_SUBWORDS_PER_LANGUAGE] for each in subword_lists)
    piece_nats, piece_shares = evidence(pieces, subword_lists, 1e-3, 1e-5)
    piece_nats[[piece[0] == "#" for piece in pieces]] *= _TRIGRAM_WEIGHT

    letters = _union([f for f in each if each[f] > 1e-4] for each in accent_lists.values())
    letter_nats = (
        _ACCENT_WEIGHT * evidence(letters, [accent_lists[c] for c in ranked], 1e-2, 1e-4)[0]
    )
    unknown = [*(each.unknown_word_nats for each in coverage.values()), _UNKNOWN_IN_UNDETERMINED]
    exact = np.vstack([letter_nats, unknown, np.zeros((len(_MARKUP), len(unknown)))])

    nats = np.vstack([exact, word_nats, piece_nats])
    importance = np.concatenate([np.ones(len(exact)), word_shares, piece_shares / 100])
    codebook, codes = _product_quantized(nats, importance, len(near))
    features = [*letters, UNKNOWN_WORD, *_MARKUP, *words, *pieces]
    keys, firsts = np.unique(list(map(key_of, features)), return_index=True)
    common = _union(
        [
            ranked[shipped[0]][:_COMMON_IN_FIRST],
            *(ranked[c][: coverage[c].common_words] for c in ranked),
        ]
    )
    codebook = np.round(codebook * UNITS_PER_NAT).astype(np.uint8)
    np.savez_compressed(
        out,
        languages=[*ranked, UNDETERMINED],
        shipped=shipped,
        key_gaps=np.diff(keys, prepend=0).astype(np.uint32),
        codes=codes[:, firsts].astype(np.uint16, "C"),
        codebook=codebook,
        common=np.frombuffer(" ".join(common).encode(), np.uint8),
    )


def _is_latin(ranked: Sequence[str]) -> bool:
    return sum(map(str.isascii, ranked[:100])) > 50


def _coverage(language: str, ranked: Sequence[str], shipped: Sequence[str]) -> _Coverage:
    if language in (*shipped, *_NEIGHBOURS):
        return _SHIPPED if language in shipped else _NEIGHBOUR
    return _LATIN_SCRIPT if _is_latin(ranked) else _OTHER_SCRIPT


def _union(lists: Iterable[Iterable[str]]) -> list[str]:
    return sorted({item for each in lists for item in each})


def _subword_shares(words: Sequence[str]) -> Frequencies:
    """The commonest first. Each word counts once, since the words to be scored are rare ones."""
    counts = Counter(piece for word in words for piece in subwords(word))
    shares = {piece: count / len(words) for piece, count in counts.most_common()}
    return {p: share for p, share in shares.items() if p[0] == "#" or share > _MIN_SCRIPT_SHARE}


def _product_quantized(rows: Reals, importance: Reals, near: int) -> tuple[Reals, NDArray[np.intp]]:
    """A codebook, and two codes for each row, whose entries add up to about that row.

    This is product quantization (Jégou et al., 2011). The first columns get the finer codebook.
    """
    codebook, codes = np.zeros((_NEAR_CODES + _FAR_CODES, rows.shape[1])), []
    for columns, start, size in (
        (slice(near), 0, _NEAR_CODES),
        (slice(near, None), _NEAR_CODES, _FAR_CODES),
    ):
        rounded = np.round(2 * rows[:, columns]).astype(np.float32) / 2
        distinct, inverse = np.unique(rounded, axis=0, return_inverse=True)
        means = KMeans(size, init="random", n_init=1, max_iter=8, random_state=0)
        means.fit(distinct, sample_weight=np.sqrt(np.bincount(inverse, importance)))
        codebook[start : start + size, columns] = means.cluster_centers_
        codes.append(start + means.labels_[inverse])
    return codebook, np.array(codes)
