"""Publishing faster than paho can, by writing ready-made MQTT 3.1.1 packets."""

import socket
import time

from edgesent.mqtt.message import Message
from edgesent.mqtt.packets import encode_publish
from edgesent_bench.processes import LOOPBACK
from edgesent_bench.soak import payloads

_CONNECT, _DISCONNECT = b"\x10\x11\0\x04MQTT\x04\x02\0\0\0\x05flood", b"\xe0\0"
_PACKETS_PER_WRITE = 500


def publish_raw(port: int, topic: str, count: int, per_second: float, qos: int = 0) -> float:
    """Publish `count` requests at that rate, or as near as the broker allows. Returns the rate."""
    requests = (Message(topic, payloads.ordinary(number), qos) for number in range(count))
    packets = [encode_publish(each, n % 65_535 + 1, False) for n, each in enumerate(requests)]
    with socket.create_connection((LOOPBACK, port), timeout=60) as connection:
        connection.sendall(_CONNECT)
        started = time.monotonic()
        for sent in range(0, count, _PACKETS_PER_WRITE):
            time.sleep(max(started + sent / per_second - time.monotonic(), 0))
            connection.sendall(b"".join(packets[sent : sent + _PACKETS_PER_WRITE]))
        connection.sendall(_DISCONNECT)
        while connection.recv(1 << 16):  # closing with unread input would reset the connection
            pass
        return count / (time.monotonic() - started)
