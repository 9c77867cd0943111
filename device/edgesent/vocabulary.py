"""A tokenizer's pieces, held so that a device can afford tens of thousands of them."""

import io
from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

# A dict takes 130 bytes for each piece. Our table takes 12, and is five times as slow.
_MAX_PIECES_IN_DICT = 32_768
_EMPTY = -1


@dataclass(frozen=True)
class Vocabulary:
    lines: bytes
    """One piece on each, in UTF-8. A piece's id is the number of its line, from 0."""

    @classmethod
    def of(cls, pieces: Iterable[str]) -> "Vocabulary":
        if isinstance(pieces, Vocabulary):
            return pieces
        return cls("".join(f"{piece}\n" for piece in pieces).encode())

    def __len__(self) -> int:
        return self.lines.count(b"\n")

    def __iter__(self) -> Iterator[str]:
        return (line[:-1].decode() for line in io.BytesIO(self.lines))

    def finder(self) -> Callable[[str], int | None]:
        """A function from a piece to its id."""
        if len(self) <= _MAX_PIECES_IN_DICT:
            return {piece: index for index, piece in enumerate(self)}.get
        return _HashTable(self).find


class _HashTable:
    """Open addressing with linear probing. A slot holds only an id."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._lines = vocabulary.lines
        self._starts = array("i", accumulate(map(len, io.BytesIO(self._lines)), initial=0))
        self._slots = slots = array("i", [_EMPTY]) * (2 * len(self._starts))
        for index, piece in enumerate(vocabulary):
            at = hash(piece) % len(slots)
            while slots[at] != _EMPTY:
                at -= 1  # below 0, it goes on from the end
            slots[at] = index

    def find(self, piece: str) -> int | None:
        at = hash(piece) % len(self._slots)
        while (index := self._slots[at]) != _EMPTY:
            if self._lines.startswith(f"{piece}\n".encode(), self._starts[index]):
                return index
            at -= 1
        return None
