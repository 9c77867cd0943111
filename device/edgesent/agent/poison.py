"""Poison messages: requests whose reply makes the broker disconnect, each time they are retried."""

from collections import Counter
from collections.abc import Iterable

_MAX_FAILURES = 3
_MAX_TRACKED = 4_096


class PoisonMessages:
    def __init__(self) -> None:
        self._failures: Counter[int] = Counter()
        self._limit = _MAX_FAILURES

    def is_poison(self, fingerprint: int) -> bool:
        return self._failures.get(fingerprint, 0) >= self._limit

    def record_disconnect(self, unconfirmed: Iterable[int]) -> None:
        """The broker reads in order, so if a reply was the cause, it was the oldest unconfirmed."""
        oldest = next((request for request in unconfirmed if not self.is_poison(request)), None)
        if oldest is None or len(self._failures) >= _MAX_TRACKED:
            self._failures, self._limit = Counter(), _MAX_FAILURES
            return
        self._failures[oldest] += 1
        if self._failures[oldest] >= _MAX_FAILURES:
            self._limit = 1  # this broker is now known to disconnect, so one failure is enough
