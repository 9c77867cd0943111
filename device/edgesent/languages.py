"""Language identification, by naive Bayes on word frequencies.

A word gives each language a score, the log of how much likelier it is there than as a stray
foreign word. A word that the table lacks is scored by its character trigrams.
`recipes/language_table.py` makes the table.
"""

import struct
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import repeat
from pathlib import Path
from zlib import crc32

import numpy as np

from edgesent.tokenizer import split_words

TABLE = Path(__file__).with_name("models") / "languages.npz"
UNDETERMINED = "und"
"""BCP 47's code, for the languages that the table lacks."""
UNKNOWN_WORD = "<>"
UNITS_PER_NAT = 4
MAX_CHARACTERS = 600

# With these limits, no sum overflows its 16 bits.
_MAX_WORDS, _MAX_LETTERS = 100, 24
# Log priors. The first of the expected languages is at 0.
_NOT_FIRST, _NOT_EXPECTED = 1 * UNITS_PER_NAT, 4 * UNITS_PER_NAT
_DECISIVE_LEAD = 7 * UNITS_PER_NAT
_MIN_SHARE = 0.15


def word_key(word: str) -> int:
    return crc32(word.encode())


def subwords(word: str) -> list[str]:
    """Its first letter, which tells the script, and its trigrams. No word has these forms."""
    marked = f"<{word[:_MAX_LETTERS]}>"
    return [marked[:2], *(f"#{marked[at : at + 3]}" for at in range(len(marked) - 2))]


class Table:
    """Scores by word. All the languages' scores are packed in one integer, and so add at once."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self.languages: list[str] = stored["languages"].tolist()
            self.shipped: list[str] = stored["shipped"].tolist()
            self._keys = stored["key_gaps"].cumsum(dtype=np.uint32).data
            self._rows = stored["rows"].data
            self._scores = stored["scores"].astype("<u2").tobytes()
            common = stored["common"].tobytes().decode().split()
        self._format = struct.Struct(f"<{len(self.languages)}H")
        self.common = {word: self._find(word) for word in common}

    def pack(self, scores: Iterable[int]) -> int:
        return int.from_bytes(self._format.pack(*scores), "little")

    def unpack(self, packed: int) -> tuple[int, ...]:
        return self._format.unpack(packed.to_bytes(self._format.size, "little"))

    def score(self, word: str) -> int:
        if not word[0].isalpha():
            return 0
        return self._find(word) or sum(map(self._find, [UNKNOWN_WORD, *subwords(word)]))

    def _find(self, word: str) -> int:
        at = bisect_left(self._keys, key := word_key(word), 0, len(self._keys) - 1)
        if self._keys[at] != key:
            return 0
        start = self._rows[at] * self._format.size
        return int.from_bytes(self._scores[start : start + self._format.size], "little")


@cache
def table() -> Table:
    return Table(TABLE)


class Identifier:
    """It favours the expected languages, and the first of them most."""

    def __init__(self, expected: Sequence[str]) -> None:
        self._table = known = table()
        columns = {language: at for at, language in enumerate(known.languages)}
        self._expected = {code: columns.get(code, columns[UNDETERMINED]) for code in expected}
        priors = dict.fromkeys(self._expected.values(), _NOT_EXPECTED - _NOT_FIRST)
        priors[self._expected[expected[0]]] = _NOT_EXPECTED
        self._priors = known.pack(priors.get(at, 0) for at in columns.values())

    def scores(self, words: Sequence[str]) -> tuple[int, ...]:
        """A log posterior for each of the table's languages. Rare words count only if needed."""
        known, words = self._table, words[:_MAX_WORDS]
        total = sum(map(known.common.get, words, repeat(0)), self._priors)
        *_, second, best = sorted(scores := known.unpack(total))
        if best - second >= _DECISIVE_LEAD:
            return scores
        return known.unpack(total + sum(known.score(w) for w in words if w not in known.common))

    def rank(self, words: Sequence[str]) -> list[tuple[float, str]]:
        """The expected languages, each with the nats by which it trails the likeliest of all."""
        best = max(scores := self.scores(words))
        gaps = [((best - scores[at]) / UNITS_PER_NAT, code) for code, at in self._expected.items()]
        return sorted(gaps, key=lambda pair: pair[0])


@cache
def _identifier() -> Identifier:
    return Identifier(table().shipped)


def identify(text: str) -> str | None:
    """The code of the text's likeliest language, or None if it has no letters."""
    words = split_words(text[:MAX_CHARACTERS])
    if not any(word[0].isalpha() for word in words):
        return None
    scores = _identifier().scores(words)
    return table().languages[scores.index(max(scores))]


def main_languages(texts: Iterable[str]) -> list[str]:
    """Those of at least 15% of the texts, the commonest first."""
    counts = Counter(filter(None, map(identify, texts)))
    main = [code for code, count in counts.most_common() if count >= _MIN_SHARE * counts.total()]
    return main or [UNDETERMINED]


def vocabulary_languages(pieces: Sequence[str]) -> list[str]:
    """The one language that a tokenizer's whole words are most like."""
    words = [piece for piece in pieces if piece.isalpha() and (len(piece) > 2 or piece > "\u2e80")]
    sample = words[:: len(words) // _MAX_WORDS + 1]
    return main_languages([" ".join(sample)])
