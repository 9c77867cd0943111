from typing import NamedTuple


class Message(NamedTuple):
    topic: str
    payload: bytes
    qos: int = 1
    retain: bool = False
    correlation: bytes | None = None
    response_topic: str | None = None
    packet_id: int = 0
    """Of a received message, to acknowledge it by."""
