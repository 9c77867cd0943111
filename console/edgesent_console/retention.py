"""Deleting comments when their time is up, on a computer whose clock may have been wrong."""

import math
import time

import psutil

from edgesent_console.store import Store

_SWEEP_SECONDS = 3600
_MIN_CLOCK_JUMP_SECONDS = 3600


class Retention:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._started, self._boot_time = time.time(), psutil.boot_time()
        self._last_sweep = -math.inf

    def step(self) -> None:
        self._follow_clock()
        if time.monotonic() > self._last_sweep + _SWEEP_SECONDS:
            self._last_sweep = time.monotonic()
            self._store.delete_expired()

    def _follow_clock(self) -> None:
        """A Pi starts with an old time. When that is put right, new comments must not look old."""
        # The time of the boot moves when the clock is set, but not when the computer sleeps.
        jump = round(psutil.boot_time() - self._boot_time)
        if abs(jump) >= _MIN_CLOCK_JUMP_SECONDS:
            self._store.shift_times(int(self._started), int(time.time()) - jump, jump)
            self._started += jump
            self._boot_time += jump
