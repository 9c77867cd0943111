"""The operator's connection to the fleet's broker."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from edgesent.errors import BrokerError
from edgesent.mqtt.connection import TOO_LARGE
from edgesent.mqtt.fleet import Watch
from edgesent.mqtt.handshake import caller_identity, connect
from edgesent.mqtt.message import Message
from edgesent_flash.fleet.folder import DEVICES, Fleet

_STALLED_SECONDS = 60.0


@contextmanager
def watching(fleet: Fleet, *filters: str) -> Iterator[Watch]:
    with closing(connect(fleet.broker(), caller_identity())) as connection:
        yield Watch(connection, more=filters)


def devices_of(fleet: Fleet, watch: Watch) -> dict[str, dict[str, Any] | None]:
    """Those in the folder and those on the broker, each with its health if it has connected."""
    return dict.fromkeys(fleet.names(DEVICES)) | {each["name"]: each for each in watch.agents()}


def publish(
    watch: Watch, messages: Sequence[Message], progress: Callable[[int], None] = lambda _: None
) -> None:
    """Returns when the broker has them all. `progress` is told how many it has so far."""
    connection, confirmed, last_progress = watch.connection, 0, time.monotonic()

    def refused(message: Message, reason: str) -> BrokerError:
        advice = (
            f"it must allow {len(message.payload):,} bytes (max_packet_size, message_size_limit)"
            if reason == TOO_LARGE
            else "check its access rules (acl_file)"
        )
        return BrokerError(f"{connection.broker} refused {message.topic}: {reason}; {advice}")

    for message in messages:
        if not connection.fits_in_packet(message):
            raise refused(message, TOO_LARGE)
        connection.publish(message, tag=message)
    while confirmed < len(messages):
        watch.poll()
        for message, reason in connection.take_confirmed():
            if reason:
                raise refused(message, reason)
            confirmed, last_progress = confirmed + 1, time.monotonic()
            progress(confirmed)
        if time.monotonic() > last_progress + _STALLED_SECONDS:
            raise BrokerError(f"{connection.broker} has stopped answering; try again")
