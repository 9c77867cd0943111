"""A model on the broker: retained chunks, each small enough for common limits on message size."""

import time
from collections.abc import Iterator
from contextlib import closing

from edgesent.errors import UpdateError
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.handshake import caller_identity, connect
from edgesent.mqtt.message import Message
from edgesent.mqtt.polling import exchange
from edgesent.mqtt.topics import MODELS
from edgesent.updates.manifest import Entry

CHUNK_BYTES = 60_000

_STALLED_SECONDS = 15.0


def chunk_topics(key_id: str, entry: Entry) -> list[str]:
    count = -(-entry.size // CHUNK_BYTES)
    return [f"{MODELS}/{key_id}/{entry.sha256}/{index}" for index in range(count)]


def chunks(key_id: str, entry: Entry, contents: bytes) -> Iterator[Message]:
    for index, topic in enumerate(chunk_topics(key_id, entry)):
        yield Message(topic, contents[index * CHUNK_BYTES : (index + 1) * CHUNK_BYTES], retain=True)


def download(broker: Broker, key_id: str, entry: Entry) -> bytes:
    """The file, if it has the signed hash. It has its own connection, so no reply waits."""
    parts = dict.fromkeys(chunk_topics(key_id, entry), b"")
    with closing(connect(broker, caller_identity())) as connection:
        connection.subscribe({f"{MODELS}/{key_id}/{entry.sha256}/+": 1})
        last_progress = time.monotonic()
        while not all(parts.values()):
            if time.monotonic() > last_progress + _STALLED_SECONDS:
                raise UpdateError("the broker does not have all of it; push it again")
            exchange([connection], 0.5)
            for message in connection.take_messages():
                connection.acknowledge(message)
                if len(message.payload) > CHUNK_BYTES:
                    raise UpdateError("a part of it is too large; push it again")
                if message.payload and parts.get(message.topic) == b"":
                    parts[message.topic], last_progress = message.payload, time.monotonic()
    if not entry.matches(contents := b"".join(parts.values())):
        raise UpdateError("it was changed on its way, and lacks the signed hash; push it again")
    return contents
