"""Giving freed memory back to the system."""

import ctypes
import platform

_IS_GLIBC = platform.libc_ver()[0] == "glibc"


def release_freed_memory() -> None:
    """Glibc would keep, for ever, most of what loading a model or scoring a long text took."""
    if _IS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
