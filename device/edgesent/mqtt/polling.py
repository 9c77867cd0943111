"""One pass of input and output over several connections."""

import select
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgesent.mqtt.connection import Connection


def exchange(connections: Sequence["Connection"], timeout: float) -> int:
    """Send, wait for traffic, and read it. Returns the bytes read. A lost connection raises."""
    # Read nothing while the broker reads nothing from us. That bounds the memory for replies.
    writers = [connection for connection in connections if not connection.flush()]
    readers = [c for c in connections if c not in writers and not c.is_paused]
    if timeout and not any(connection.has_input for connection in readers):
        readers = _wait(readers, writers, timeout)
    received = sum(connection.read() for connection in readers)
    for connection in connections:
        connection.keep_alive()
    return received


def _wait(
    readers: list["Connection"], writers: list["Connection"], timeout: float
) -> list["Connection"]:
    """The readers that have input. `select` fails past 1,024 open files; Windows has no `poll`."""
    if not hasattr(select, "poll"):
        return select.select(readers, writers, [], timeout)[0]
    poll, by_descriptor = select.poll(), {}
    for connection in readers:
        by_descriptor[descriptor := connection.fileno()] = connection
        poll.register(descriptor, select.POLLIN)
    for connection in writers:
        poll.register(connection, select.POLLOUT)
    events = poll.poll(timeout * 1000)
    return [by_descriptor[ready] for ready, _ in events if ready in by_descriptor]
