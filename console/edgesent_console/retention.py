"""Deleting comments when their time is up, on a computer whose clock may have been wrong."""

import time
from collections.abc import Iterator
from itertools import count

import psutil

from edgesent_console.store import Store

_STEP_SECONDS, _STEPS_PER_SWEEP = 10, 360
# A virtual machine's clock also jumps after a night's pause, and it was right before.
_MIN_CLOCK_JUMP_SECONDS = 7 * 86_400


class Retention:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._started, self._boot_time = time.time(), psutil.boot_time()

    def sweep(self) -> Iterator[float]:
        for step in count():
            self._follow_clock()
            if step % _STEPS_PER_SWEEP == 0:
                self._store.delete_expired()
            yield _STEP_SECONDS

    def _follow_clock(self) -> None:
        """A Pi starts with an old time. When that is put right, new comments must not look old."""
        # The time of the boot moves when the clock is set, but not when the computer sleeps.
        jump = round(psutil.boot_time() - self._boot_time)
        if abs(jump) >= _MIN_CLOCK_JUMP_SECONDS:
            self._store.shift_times(int(self._started), int(time.time()) - jump, jump)
            self._started += jump
            self._boot_time += jump
