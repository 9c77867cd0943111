"""Paho 2.2, mended where a message could wedge it or fill memory. All its private names are here.

Reads and writes also go through buffers, since paho makes four system calls for each message. And
PUBLISH packets are packed here: paho's bookkeeping for one is a large part of a reply's time.
"""

import io
import socket
import ssl
import time
from collections import deque
from contextlib import suppress

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

from edgesent.errors import BrokerError
from edgesent.limits import MAX_REQUEST_BYTES
from edgesent.mqtt.broker import NO_DATE_CHECK, check_expiry
from edgesent.mqtt.message import Message

_READ_BYTES = 1 << 15
_MAX_MESSAGES_AT_ONCE = 256
# What lies past this in a packet is thrown away as it comes. The rest is still too large to pass.
_MAX_PACKET_BYTES = 2 * MAX_REQUEST_BYTES

_PUBACK, _PACKET_IDS = b"\x40\x02", 65_535
_RESPONSE_TOPIC, _CORRELATION_DATA = 0x08, 0x09
# The other properties of a PUBLISH: so many bytes, or so many fields that begin with their length.
_PROPERTY_BYTES = {0x01: 1, 0x02: 4, 0x23: 2}
_PROPERTY_FIELDS = {0x03: 1, _RESPONSE_TOPIC: 1, _CORRELATION_DATA: 1, 0x26: 2}


class PahoClient(paho.Client):
    def __init__(self, client_id: str, protocol: str, keep_session: bool, websocket: bool) -> None:
        super().__init__(
            CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=None if protocol == "5" else not keep_session,
            protocol=paho.MQTTv5 if protocol == "5" else paho.MQTTv311,
            transport="websockets" if websocket else "tcp",
            reconnect_on_failure=False,
            manual_ack=True,
        )
        self.inbox: list[Message] = []
        self.confirmed: list[tuple[int, int]] = []
        """Packet ids, each with its reason code."""
        self.unsent = bytearray()
        self.may_have_more = False
        self.most_in_flight = 1
        self._unread = io.BytesIO()
        self._open_ids: set[int] = set()
        self._held_back: deque[bytes] = deque()

    def send(self, message: Message) -> int:
        """Its packet id, or 0 at QoS 0. Past the broker's Receive Maximum it waits its turn."""
        packet_id = self._mid_generate() if message.qos else 0
        packet = encode_publish(message, packet_id, self._protocol == paho.MQTTv5)
        if packet_id:
            self._open_ids.add(packet_id)
        if packet_id and len(self._open_ids) > self.most_in_flight:
            self._held_back.append(packet)
        else:
            self.unsent += packet
        return packet_id

    def acknowledge(self, message: Message) -> None:
        if message.qos:
            self.unsent += _PUBACK + message.packet_id.to_bytes(2)

    def read_waiting(self) -> None:
        """Handle what has arrived, up to a bound."""
        total, self.may_have_more = 0, False
        while self._sock is not None and not self.may_have_more:
            try:
                received = super()._sock_recv(_READ_BYTES)
            except BlockingIOError:
                # After a WebSocket ping, TLS may still hold bytes, and no poll would tell of them.
                self.may_have_more = hasattr(self._sock, "pending") and self._sock.pending() > 0
                break
            if not received:
                raise ConnectionResetError
            self.count_as_alive()
            self._unread = io.BytesIO(received)
            while self._sock is not None and self._unread.tell() < len(received):
                self.loop_read()
            del self._in_packet["packet"][_MAX_PACKET_BYTES:]
            total += len(received)
            self.may_have_more = (
                total > _MAX_PACKET_BYTES or len(self.inbox) > _MAX_MESSAGES_AT_ONCE
            )
            if len(received) < _READ_BYTES and type(self._sock) is socket.socket:
                break

    def flush(self) -> None:
        if not self.unsent:
            return
        with suppress(BlockingIOError):
            while self.unsent and (sent := super()._sock_send(self.unsent)):
                del self.unsent[:sent]

    def count_as_alive(self) -> None:
        """The answer to a ping may lie far back among messages that are not yet read."""
        self._ping_t, self._last_bytes_received = 0.0, time.monotonic()

    def hang_up(self) -> None:
        self._sock_close()

    def _sock_recv(self, bufsize: int) -> bytes:
        if received := self._unread.read(bufsize):
            return received
        raise BlockingIOError

    def _sock_send(self, buf: bytes | bytearray) -> int:
        self.unsent += buf
        return len(buf)

    def _sock_close(self) -> None:
        with suppress(OSError):
            self.flush()
        super()._sock_close()

    def _create_socket_connection(self) -> socket.socket:
        # Otherwise a reply waits 40 ms for the acknowledgement of the packet before it.
        connection = super()._create_socket_connection()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def _mid_generate(self) -> int:
        # The counter can wrap round to an id that is still in use.
        if len(self._open_ids) >= _PACKET_IDS:
            raise BrokerError("the broker has stopped confirming messages")
        while (packet_id := super()._mid_generate()) in self._open_ids:
            pass
        return packet_id

    def _ssl_wrap_socket(self, tcp_sock: socket.socket) -> ssl.SSLSocket:
        # Paho would give the handshake a whole keepalive period.
        assert self._ssl_context is not None
        connection = self._ssl_context.wrap_socket(tcp_sock, server_hostname=self._host)
        if self._ssl_context.verify_flags & NO_DATE_CHECK:
            check_expiry(connection)
        return connection

    def _handle_pubackcomp(self, cmd: str) -> MQTTErrorCode:
        # Paho hangs up on a reason outside the standard's list, such as Mosquitto's "too large".
        packet = self._in_packet["packet"]
        packet_id = int.from_bytes(packet[:2])
        if packet_id in self._open_ids:
            self._open_ids.remove(packet_id)
            self.confirmed.append((packet_id, int.from_bytes(packet[2:3])))
            if self._held_back:
                self.unsent += self._held_back.popleft()
        return paho.MQTT_ERR_SUCCESS

    def _handle_publish(self) -> MQTTErrorCode:
        # Paho hangs up on properties that brokers let through, such as U+FEFF in a user property,
        # and takes quadratic time over many. A stored session would bring them back for ever.
        header, packet = self._in_packet["command"], self._in_packet["packet"]
        self.inbox.append(decode_publish(header, packet, self._protocol == paho.MQTTv5))
        return paho.MQTT_ERR_SUCCESS


def encode_publish(message: Message, packet_id: int, has_properties: bool) -> bytes:
    body = _with_length(message.topic.encode()) + (packet_id.to_bytes(2) if message.qos else b"")
    if has_properties and message.correlation is not None:
        properties = bytes([_CORRELATION_DATA]) + _with_length(message.correlation)
        body += _as_variable_integer(len(properties)) + properties
    elif has_properties:
        body += b"\0"
    header = bytes([paho.PUBLISH | message.qos << 1 | message.retain])
    return header + _as_variable_integer(len(body) + len(message.payload)) + body + message.payload


def decode_publish(header: int, packet: bytes | bytearray, has_properties: bool) -> Message:
    """Any bytes give a message. Of the properties, only those that address a reply are kept."""
    body, qos = io.BytesIO(packet), header >> 1 & 3
    topic = _field(body).decode(errors="surrogateescape")
    packet_id = int.from_bytes(body.read(2)) if qos else 0
    found = {}
    if has_properties:
        properties = io.BytesIO(body.read(_variable_integer(body)))
        while kind := int.from_bytes(properties.read(1)):
            if kind in _PROPERTY_BYTES:
                properties.read(_PROPERTY_BYTES[kind])
            elif kind in _PROPERTY_FIELDS:
                for _ in range(_PROPERTY_FIELDS[kind]):
                    found[kind] = _field(properties)
            else:
                break
    reply_to = found.get(_RESPONSE_TOPIC)
    return Message(
        topic,
        body.read(),
        qos,
        retain=bool(header & 1),
        correlation=found.get(_CORRELATION_DATA),
        response_topic=None if reply_to is None else reply_to.decode(errors="surrogateescape"),
        packet_id=packet_id,
    )


def _with_length(field: bytes) -> bytes:
    return len(field).to_bytes(2) + field


def _as_variable_integer(value: int) -> bytes:
    if value < 0x80:
        return bytes([value])
    return bytes([value & 0x7F | 0x80]) + _as_variable_integer(value >> 7)


def _field(stream: io.BytesIO) -> bytes:
    return stream.read(int.from_bytes(stream.read(2)))


def _variable_integer(stream: io.BytesIO) -> int:
    value = 0
    for shift in (0, 7, 14, 21):
        byte = int.from_bytes(stream.read(1))
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value
