"""Finding a piece's id, quickly or in little memory."""

from collections.abc import Callable, Sequence

# A dict takes 130 bytes for each piece. Buckets take 35, and a search takes five times as long.
_MAX_PIECES_IN_DICT = 32_768
_PIECES_PER_BUCKET = 8


def index_of(pieces: Sequence[str]) -> Callable[[str], int | None]:
    if len(pieces) <= _MAX_PIECES_IN_DICT:
        return {piece: index for index, piece in enumerate(pieces)}.get
    return _Buckets(pieces).get


class _Buckets:
    """A hash table with chaining, in which each chain is one string.

    An entry is a piece between two control characters, which no word has, then its id as a
    character above those two.
    """

    def __init__(self, pieces: Sequence[str]) -> None:
        self._chains = chains = [""] * (len(pieces) // _PIECES_PER_BUCKET)
        for index, piece in enumerate(pieces):
            chains[hash(piece) % len(chains)] += f"\0{piece}\1{chr(index + 2)}"

    def get(self, piece: str) -> int | None:
        chain = self._chains[hash(piece) % len(self._chains)]
        at = chain.rfind(f"\0{piece}\1")
        return None if at < 0 else ord(chain[at + len(piece) + 2]) - 2
