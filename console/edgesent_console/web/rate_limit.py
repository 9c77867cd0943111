"""A token bucket for each sender, in memory only."""

import threading
import time

_HOUR_SECONDS = 3600
_MAX_SENDERS = 10_000


class RateLimit:
    """A sender may use a whole hour's allowance at once, as a crowd behind one address does."""

    def __init__(self, per_hour: int) -> None:
        self._per_hour = per_hour
        self._buckets: dict[str | None, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def take(self, sender: str | None = None) -> bool:
        return self._add(sender, -1)

    def give_back(self, sender: str | None = None) -> None:
        self._add(sender, 1)

    def _add(self, sender: str | None, change: int) -> bool:
        with self._lock:
            now = time.monotonic()
            tokens, then = self._buckets.pop(sender, (self._per_hour, now))
            tokens = min(tokens + (now - then) * self._per_hour / _HOUR_SECONDS, self._per_hour)
            is_allowed = tokens + change >= 0
            self._buckets[sender] = tokens + change * is_allowed, now
            if len(self._buckets) > _MAX_SENDERS:
                del self._buckets[next(iter(self._buckets))]  # the least recently seen
            return is_allowed
