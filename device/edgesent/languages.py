"""Language identification, by naive Bayes on word frequencies.

A word gives each language a score: the log of how much likelier it is in that language than as a
stray foreign word. A word that the table lacks is scored by its character trigrams.
`recipes/language_table.py` makes the table.
"""

import re
import struct
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from edgesent.tokenizer import split_words

TABLE = Path(__file__).with_name("models") / "languages.npz"
UNDETERMINED = "und"
"""BCP 47's code, for all the languages that the table lacks."""
UNKNOWN_WORD = "<>"
UNITS_PER_NAT = 4
MAX_CHARACTERS = 600
"""Only this much of a text counts. That also keeps every sum within its 16 bits."""

_MAX_LETTERS, _CACHED_WORDS = 24, 1024
_LOW_BITS = 19
_ACCENTED = re.compile("[\u00c0-\u024f\u1e00-\u1eff]")
_REPEATED = re.compile(r"(.)\1{2,}")
# Log priors, against the languages that are not expected.
_FIRST, _EXPECTED = 5 * UNITS_PER_NAT, 3 * UNITS_PER_NAT
_MAX_GAP = 3 * UNITS_PER_NAT
_FOREIGN_SENTENCE_GAP = 14 * UNITS_PER_NAT
_SENTENCE_ENDS = frozenset(".!?。")
_MIN_SHARE = 0.15

Candidate = tuple[int, str]
"""By how many units a language trails the likeliest of all, and its code."""


def key_of(feature: str) -> int:
    return crc32(feature.encode())


def subwords(word: str) -> list[str]:
    """The name of its script, then its trigrams. No word has these forms."""
    script, marked = unicodedata.name(word[0], "").partition(" ")[0], f"<{word[:_MAX_LETTERS]}>"
    return [f"<{script}", *(f"#{marked[at : at + 3]}" for at in range(len(marked) - 2))]


def accents(text: str) -> list[str]:
    """The accented letters, which `split_words` makes plain."""
    return [f"^{letter}" for letter in _ACCENTED.findall(text.lower())]


class Table:
    """A feature's scores are packed in one integer, 16 bits for each language, to add at once.

    A feature is found by its hash. It has two codes, for the languages near to ours and for the
    rest, and its scores are the sum of those two rows of the codebook.
    """

    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self.languages: list[str] = stored["languages"].tolist()
            self.shipped: list[str] = stored["shipped"].tolist()
            self._keys = stored["key_gaps"].cumsum(dtype=np.uint32).data
            self._codes, self._rows = stored["codes"], stored["codebook"]
            self._common: bytes = stored["common"].tobytes()
        # Where the keys with each value of the top bits start, to shorten the binary search.
        tops = np.arange((1 << 32 - _LOW_BITS) + 1)
        self._starts = np.searchsorted(np.asarray(self._keys)[:-1] >> _LOW_BITS, tops).data
        self._near_codes, self._far_codes = (codes.data for codes in self._codes)
        self._codebook = [int.from_bytes(row.astype("<u2"), "little") for row in self._rows]
        self._format = struct.Struct(f"<{len(self.languages)}H")
        self.score = lru_cache(_CACHED_WORDS)(self._score)

    def pack(self, scores: Iterable[int]) -> int:
        return int.from_bytes(self._format.pack(*scores), "little")

    def unpack(self, packed: int) -> tuple[int, ...]:
        return self._format.unpack(packed.to_bytes(self._format.size, "little"))

    def common_words(self) -> list[str]:
        return self._common.decode().split()

    def rows(self, words: Sequence[str]) -> NDArray[np.int8]:
        """A row of scores for each word. It is all zeros if the table lacks the word."""
        keys, wanted = np.asarray(self._keys), np.fromiter(map(key_of, words), np.uint32)
        at = np.searchsorted(keys[:-1], wanted)
        rows = self._rows[self._codes[:, at]].sum(axis=0, dtype=np.int8)
        return np.asarray(rows * (keys[at] == wanted)[:, np.newaxis])

    def find(self, feature: str) -> int | None:
        top = (key := key_of(feature)) >> _LOW_BITS
        at = bisect_left(self._keys, key, self._starts[top], self._starts[top + 1])
        if self._keys[at] != key:
            return None
        return int(self._codebook[self._near_codes[at]] + self._codebook[self._far_codes[at]])

    def total(self, features: Iterable[str]) -> int:
        return sum(filter(None, map(self.find, features)))

    def _score(self, word: str) -> int:
        if (scores := self.find(word)) is not None:
            return scores
        if (plain := _REPEATED.sub(r"\1", word)) != word:  # "soooo"
            return self.score(plain)
        script, *trigrams = subwords(word)
        unknown = self.total([UNKNOWN_WORD])  # it counts twice if the script is unknown too
        return unknown + (self.find(script) or unknown) + self.total(trigrams)


@cache
def table() -> Table:
    return Table(TABLE)


class Identifier:
    """It favours the expected languages, and the first of them most."""

    def __init__(self, expected: Sequence[str]) -> None:
        self._table = known = table()
        columns = {language: at for at, language in enumerate(known.languages)}
        self.columns = {code: columns.get(code, columns[UNDETERMINED]) for code in expected}
        first = self.columns[expected[0]]
        priors = dict.fromkeys(self.columns.values(), _EXPECTED) | {first: _FIRST}
        self._priors = known.pack(priors.get(at, 0) for at in columns.values())

    def candidates(self, text: str, words: Sequence[str]) -> list[Candidate]:
        """The likeliest of the expected languages, then any others that are nearly as likely."""
        best = max(scores := self._scores(text, words))
        gaps = [(best - scores[at], code) for code, at in self.columns.items()]
        gaps.sort(key=itemgetter(0))
        return gaps[: max(bisect_right(gaps, _MAX_GAP, key=itemgetter(0)), 1)]

    def intruders(self, words: Sequence[str], language: str) -> Iterator[str]:
        """The languages of any sentences that are plainly not in this one."""
        if _SENTENCE_ENDS.isdisjoint(words[:-1]):
            return
        for is_end, grouped in groupby(words, _SENTENCE_ENDS.__contains__):
            if not is_end and len(sentence := list(grouped)) > 2:
                scores = self._scores("", sentence)
                best = max(scores[:-1])  # the last is the undetermined, which hashtags would be
                if best - scores[self.columns[language]] > _FOREIGN_SENTENCE_GAP:
                    yield self._table.languages[scores.index(best)]

    def likeliest(self, text: str, words: Sequence[str]) -> str:
        """Of all the table's languages."""
        scores = self._scores(text, words)
        return self._table.languages[scores.index(max(scores))]

    def _scores(self, text: str, words: Sequence[str]) -> tuple[int, ...]:
        """A log posterior for each of the table's languages."""
        known, total = self._table, self._priors
        for word in set(words):  # a repeated name would outweigh the rest
            if word[0].isalpha():
                total += known.score(word)
        if not text.isascii():
            total += known.total(set(accents(text)))
        return known.unpack(total)


@cache
def _identifier() -> Identifier:
    return Identifier(table().shipped)


def identify(text: str) -> str | None:
    """The code of the text's likeliest language, or None if it has no letters."""
    words = split_words(text := text[:MAX_CHARACTERS])
    has_letters = any(word[0].isalpha() for word in words)
    return _identifier().likeliest(text, words) if has_letters else None


def main_languages(texts: Iterable[str]) -> list[str]:
    """Those of at least 15% of the texts, the commonest first."""
    counts = Counter(filter(None, map(identify, texts)))
    main = [code for code, count in counts.most_common() if count >= _MIN_SHARE * counts.total()]
    return main or [UNDETERMINED]


def vocabulary_language(pieces: Iterable[str]) -> str:
    """The language of a tokenizer's whole words, by the vote of ten samples."""
    words = [piece for piece in pieces if piece.isalpha() and len(piece.encode()) > 2]
    step = max(len(words) // 20, 1)
    return main_languages(" ".join(words[start::step]) for start in range(min(step, 10)))[0]
