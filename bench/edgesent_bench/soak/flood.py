"""Publishing faster than paho can, by writing ready-made MQTT 3.1.1 packets."""

import socket
import time

from edgesent.mqtt.message import Message
from edgesent.mqtt.paho_client import encode_publish
from edgesent_bench.processes import LOOPBACK
from edgesent_bench.soak import payloads

_CONNECT, _DISCONNECT = b"\x10\x11\0\x04MQTT\x04\x02\0\0\0\x05flood", b"\xe0\0"
_BURST = 500


def pour(port: int, topic: str, count: int, a_second: float) -> float:
    """Publish `count` requests at that rate, or as near as the broker allows. Returns the rate."""
    requests = (Message(topic, payloads.ordinary(number), qos=0) for number in range(_BURST))
    packets = [encode_publish(request, 0, has_properties=False) for request in requests]
    with socket.create_connection((LOOPBACK, port), timeout=60) as connection:
        connection.sendall(_CONNECT)
        connection.recv(4)
        started = time.monotonic()
        for sent in range(0, count, _BURST):
            time.sleep(max(started + sent / a_second - time.monotonic(), 0))
            connection.sendall(b"".join(packets[: count - sent]))
        connection.sendall(_DISCONNECT)
        return count / (time.monotonic() - started)
