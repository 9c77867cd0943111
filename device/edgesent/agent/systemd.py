"""Telling systemd that the agent is ready and alive. Without systemd this does nothing."""

import os
import socket
import time
from contextlib import suppress


class Systemd:
    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        self._watchdog_seconds = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6
        self._next_feed = 0.0

    def notify(self, state: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.sendto(state.encode(errors="replace"), socket.MSG_DONTWAIT, self._address)

    def feed_watchdog(self) -> None:
        if self._watchdog_seconds and (now := time.monotonic()) >= self._next_feed:
            self._next_feed = now + self._watchdog_seconds / 10
            self.notify("WATCHDOG=1")
