"""Texts for rehearsal (Robins 1995): a network that keeps its answers to them forgets little.

They are model-written everyday comments, which `recipes/rehearsal.py` samples.
"""

import gzip
import random
from collections.abc import Sequence
from pathlib import Path

from edgesent.examples import Examples
from edgesent.tokenizer import RESERVED_PIECES

SHIPPED_TEXTS = Path(__file__).with_name("general_texts")

_HELD_OUT_ROWS = 1000
_REPLACED_SHARE = 0.3

Ids = list[int]


def general_rows(languages: Sequence[str]) -> tuple[Examples, Examples]:
    """Rows to rehearse, and others to check on."""
    files = (SHIPPED_TEXTS / f"{language}.tsv.gz" for language in languages)
    lines = [line for file in files for line in gzip.decompress(file.read_bytes()).splitlines()]
    random.Random(0).shuffle(lines)

    def parsed(lines: list[bytes]) -> Examples:
        rows = [line.decode().split("\t") for line in lines]
        return Examples([text for _, text in rows], [label for label, _ in rows])

    return parsed(lines[_HELD_OUT_ROWS:]), parsed(lines[:_HELD_OUT_ROWS])


class Augmenter:
    """Variations lie nearer to the decision boundaries, where a change shows first."""

    def __init__(self, general: Sequence[Ids], seed: int) -> None:
        self._general, self._random = general, random.Random(seed)

    def plain(self) -> Ids:
        return self._random.choice(self._general)

    def spliced(self) -> Ids:
        start, end = self.plain(), self.plain()
        cut = self._random.randrange
        return start[: 1 + cut(len(start))] + end[cut(len(end)) :]

    def with_words_of(self, own: Sequence[Ids]) -> Ids:
        """So that one of the owner's words alone does not decide an answer."""
        choice = self._random.choice
        return [choice(choice(own)) if self._replaces() else piece for piece in self.plain()]

    def with_phrase_of(self, own: Sequence[Ids]) -> Ids:
        text = self._random.choice(own)
        start, length = self._random.randrange(len(text)), self._random.randint(0, len(text) // 2)
        first, second = self._random.sample([self.plain(), text[start : start + length + 1]], 2)
        return first + second

    def with_rare_words(self, pieces: int) -> Ids:
        """A vocabulary has its commonest pieces first, so the cube favours those."""
        first = len(RESERVED_PIECES)
        return [
            first + int((pieces - first) * self._random.random() ** 3) if self._replaces() else old
            for old in self.plain()
        ]

    def _replaces(self) -> bool:
        return self._random.random() < _REPLACED_SHARE
