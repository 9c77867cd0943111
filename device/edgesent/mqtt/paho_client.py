"""The paho client, and every use of its private names.

Three private methods are overridden, because a single message could otherwise stop the agent or
fill its memory. docs/agent.md lists them under "The MQTT library", with the test for each.
"""

import io
import socket
import time
from contextlib import suppress
from ssl import SSLWantReadError, SSLWantWriteError
from typing import Any

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

from edgesent.limits import MAX_REQUEST_BYTES
from edgesent.mqtt.message import Message
from edgesent.mqtt.packets import decode_publish

_READ_BYTES = 1 << 15
_MAX_MESSAGES_PER_READ = 512
_CLOSE_SECONDS = 1.0
# The rest of a longer packet is discarded as it arrives. What remains is still over the limit.
_MAX_PACKET_BYTES = 2 * MAX_REQUEST_BYTES


class PahoClient(paho.Client):
    def __init__(self, client_id: str, protocol: str, keep_session: bool, websocket: bool) -> None:
        super().__init__(
            CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=None if protocol == "5" else not keep_session,
            protocol=paho.MQTTv5 if protocol == "5" else paho.MQTTv311,
            transport="websockets" if websocket else "tcp",
            reconnect_on_failure=False,
        )
        self.inbox: list[Message] = []
        self.pubacks: list[tuple[int, int]] = []
        """Packet ids, each with its reason code."""
        self.outbox = bytearray()
        """Our own PUBLISH and PUBACK packets. Paho's `publish` adds over 10% to a round trip."""
        self.may_have_more = False
        self._has_properties = protocol == "5"
        self._unread = io.BytesIO()
        self._is_inside_outbox = False
        self.on_socket_open = _disable_nagle
        # With this callback set, paho writes only in `loop_write`, and so never inside our packets.
        self.on_socket_register_write = lambda *_: None

    def flush(self) -> bool:
        """Write what the socket will take, and return whether that was everything."""
        if not self._is_inside_outbox and self.want_write():
            self.loop_write()
            if self.want_write():
                return False
        if self.outbox and (connection := self.socket()):
            with suppress(BlockingIOError, SSLWantReadError, SSLWantWriteError):
                while self.outbox and (sent := connection.send(self.outbox)):
                    del self.outbox[:sent]
            self._is_inside_outbox = bool(self.outbox)
        return not self.outbox

    def read(self) -> int:
        """Handle a bounded amount of what has arrived, and return the number of bytes."""
        total, self.may_have_more = 0, False
        while (connection := self.socket()) and not self.may_have_more:
            try:
                received = super()._sock_recv(_READ_BYTES)
            except BlockingIOError:
                # After a WebSocket ping, TLS may still hold bytes that `poll` does not report.
                self.may_have_more = hasattr(connection, "pending") and connection.pending() > 0
                break
            if not received:
                raise ConnectionResetError
            self.count_as_alive()
            self._unread = io.BytesIO(received)
            while self.socket() and self._unread.tell() < len(received):
                self.loop_read()
            del self._in_packet["packet"][_MAX_PACKET_BYTES:]
            total += len(received)
            self.may_have_more = (
                total > _MAX_PACKET_BYTES or len(self.inbox) > _MAX_MESSAGES_PER_READ
            )
            if len(received) < _READ_BYTES and type(connection) is socket.socket:
                break
        return total

    def count_as_alive(self) -> None:
        """Paho gives up on a late PINGRESP, which may be behind megabytes of other packets."""
        self._ping_t, self._last_bytes_received = 0.0, time.monotonic()

    def disconnect_and_wait(self) -> None:
        """Wait for the broker to close its end, which shows that it has read all that we sent.

        A new connection with the same client id could otherwise overtake our last packets.
        """
        if not (connection := self.socket()):
            return
        with _plain_socket(connection) as plain:
            self.flush()
            self.disconnect()
            self.flush()
            plain.shutdown(socket.SHUT_WR)
            plain.settimeout(_CLOSE_SECONDS)
            deadline = time.monotonic() + _CLOSE_SECONDS
            while plain.recv(_READ_BYTES) and time.monotonic() < deadline:
                pass

    def _sock_recv(self, bufsize: int) -> bytes:
        # Paho holds a whole packet, which may have 256 MB. `read` gives it one block at a time.
        if received := self._unread.read(bufsize):
            return received
        raise BlockingIOError

    def _handle_publish(self) -> MQTTErrorCode:
        # Paho disconnects on properties that brokers pass on, such as U+FEFF in a user property.
        # A persistent session would then deliver the same message again for ever.
        header, packet = self._in_packet["command"], self._in_packet["packet"]
        self.inbox.append(decode_publish(header, packet, self._has_properties))
        return paho.MQTT_ERR_SUCCESS

    def _handle_pubackcomp(self, cmd: str) -> MQTTErrorCode:
        # Paho disconnects on a reason code outside the standard's list for PUBACK. Mosquitto sends
        # one, "packet too large", for a message over its `message_size_limit`.
        packet = self._in_packet["packet"]
        self.pubacks.append((int.from_bytes(packet[:2]), int.from_bytes(packet[2:3])))
        return paho.MQTT_ERR_SUCCESS


def _disable_nagle(_client: Any, _userdata: Any, connection: Any) -> None:
    """Otherwise a reply waits 40 ms for the TCP acknowledgement of the packet before it."""
    with _plain_socket(connection) as plain:
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _plain_socket(connection: Any) -> socket.socket:
    """A second handle on the TCP socket below TLS and WebSockets. It outlives paho's own."""
    return socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM)
