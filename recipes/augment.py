"""New texts from old ones. A teacher labels them afterwards, so their meaning may change."""

import random
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edgesent_train.vectors import read_vectors

_WORD = re.compile(r"(?<![\w'])[A-Za-z]{3,}(?![\w'])")
_NEIGHBOURS, _SWAPPED_SHARE = 12, 0.4
# The commonest words hold the grammar together.
_KEPT_WORDS = 60


class Augmenter:
    def __init__(self, words: Sequence[str], vectors: Path) -> None:
        self._random = random.Random(0)
        words = [word for word in words[_KEPT_WORDS:] if word.isalpha()]
        table = read_vectors(vectors, words)
        table /= np.linalg.norm(table, axis=1, keepdims=True) + 1e-6
        self._near: dict[str, list[str]] = {}
        for start in range(0, len(words), 1000):
            likeness = table[start : start + 1000] @ table.T
            nearest = np.argpartition(likeness, -_NEIGHBOURS)[:, -_NEIGHBOURS:]
            for word, rows in zip(words[start:], nearest, strict=False):
                self._near[word] = [words[row] for row in sorted(rows)]

    def vary(self, texts: Sequence[str], count: int) -> list[str]:
        ways = (self._span, self._swap, self._swap, self._splice)
        return [self._random.choice(ways)(*self._random.sample(texts, 2)) for _ in range(count)]

    def _span(self, text: str, _: str) -> str:
        words = text.split()
        size = self._random.randint(min(2, len(words)), min(12, len(words)))
        start = self._random.randint(0, len(words) - size)
        return " ".join(words[start : start + size])

    def _swap(self, text: str, other: str) -> str:
        def swapped(word: re.Match[str]) -> str:
            near = self._near.get(word[0].lower())
            chosen = near and self._random.random() < _SWAPPED_SHARE
            return self._random.choice(near) if near and chosen else word[0]

        return _WORD.sub(swapped, text if len(text) < 110 else self._span(text, other))

    def _splice(self, text: str, other: str) -> str:
        """The start of one text and the end of another."""
        first, second = re.split(r"[,;] | but | and ", text), re.split(r"[,;] | but | and ", other)
        joint = self._random.choice((", but ", " but ", " and ", ", ", ". ", ", although "))
        return (
            " ".join(first[0].split()[:12]).rstrip(" .!")
            + joint
            + " ".join(second[-1].split()[:12])
        )
