"""Ending a command on a signal as on Ctrl-C, so that its unfinished files are removed."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_NAMES = ("INT", "TERM", "HUP", "QUIT", "USR1", "USR2", "ALRM", "XCPU", "PWR", "BREAK")
_ENDING_SIGNALS = [number for number in signal.Signals if number.name[3:] in _NAMES]


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


@contextmanager
def signals_as_interrupts() -> Iterator[None]:
    """A signal that the caller ignores, as `nohup` does, stays ignored."""
    defaults = (signal.SIG_DFL, signal.default_int_handler)
    numbers = [number for number in _ENDING_SIGNALS if signal.getsignal(number) in defaults]
    previous = {number: signal.signal(number, _interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _interrupt(number: int, _frame: object) -> None:
    # A closing terminal sends two hang-ups, and the second must not stop the clean-up.
    if not isinstance(sys.exception(), KeyboardInterrupt):
        raise Interrupted(number)
