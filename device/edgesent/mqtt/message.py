from typing import NamedTuple


class Message(NamedTuple):
    topic: str
    payload: bytes
    qos: int = 1
    retain: bool = False
    correlation: bytes | None = None
    response_topic: str | None = None
    packet_id: int = 0
    """Set on a received QoS 1 message. The acknowledgement names it."""
    is_duplicate: bool = False
    """The DUP flag: the broker has tried to deliver this message before."""

    @property
    def size(self) -> int:
        """About the bytes that it takes in memory."""
        addresses = len(self.topic) + len(self.response_topic or "") + len(self.correlation or b"")
        return addresses + len(self.payload)
