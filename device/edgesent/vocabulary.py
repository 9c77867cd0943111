"""A tokenizer's pieces, held so that a device can afford tens of thousands of them."""

from array import array
from collections.abc import Callable, Sequence
from itertools import accumulate

# A dict takes 130 bytes for each piece. Our table takes 13, and is five times as slow.
_MAX_PIECES_IN_DICT = 32_768
_EMPTY = -1


class Vocabulary:
    def __init__(self, pieces: Sequence[str]) -> None:
        self._text = "\n".join([*pieces, ""]).encode()
        self.find: Callable[[str], int | None]
        """The id of a piece."""
        if len(pieces) <= _MAX_PIECES_IN_DICT:
            self.find = {piece: index for index, piece in enumerate(pieces)}.get
        else:
            self.find = _HashTable(pieces, self._text).find

    def pieces(self) -> list[str]:
        return self._text.decode().split("\n")[:-1]


class _HashTable:
    """Open addressing with linear probing. A slot has an id, and a piece is compared in `text`."""

    def __init__(self, pieces: Sequence[str], text: bytes) -> None:
        self._text = text
        self._starts = array("i", accumulate((len(p.encode()) + 1 for p in pieces), initial=0))
        self._slots = slots = array("i", [_EMPTY]) * (2 * len(pieces) + 1)
        for index, piece in enumerate(pieces):
            at = hash(piece) % len(slots)
            while slots[at] != _EMPTY:
                at -= 1  # below 0, it goes on from the end
            slots[at] = index

    def find(self, piece: str) -> int | None:
        at = hash(piece) % len(self._slots)
        while (index := self._slots[at]) != _EMPTY:
            if self._text.startswith(f"{piece}\n".encode(), self._starts[index]):
                return index
            at -= 1
        return None
