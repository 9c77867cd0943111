"""Finding the replies that make a broker hang up, which would otherwise be sent again for ever."""

from collections import Counter
from collections.abc import Iterable

_STRIKES = 3
_MAX_SUSPECTS = 4_096


class Suspects:
    def __init__(self) -> None:
        self._strikes: Counter[int] = Counter()
        self._limit = _STRIKES

    def is_guilty(self, fingerprint: int) -> bool:
        return self._strikes[fingerprint] >= self._limit

    def note_loss(self, unconfirmed: Iterable[int]) -> None:
        """The broker reads in order, so if it hung up on a reply, that was the oldest."""
        oldest = next((request for request in unconfirmed if not self.is_guilty(request)), None)
        if oldest is None or len(self._strikes) >= _MAX_SUSPECTS:
            self._strikes, self._limit = Counter(), _STRIKES
            return
        self._strikes[oldest] += 1
        if self._strikes[oldest] >= _STRIKES:
            self._limit = 1  # now we know that this broker does it
