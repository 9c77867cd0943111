"""PUBLISH and PUBACK packets, as sections 3.3 and 3.4 of the MQTT 5 specification define them."""

import io

from edgesent.mqtt.message import Message

_PUBLISH, _PUBACK = 0x30, b"\x40\x02"
_RESPONSE_TOPIC, _CORRELATION_DATA = 0x08, 0x09
# The size of each property of a PUBLISH: in bytes, or in fields that begin with their length.
_PROPERTY_BYTES = {0x01: 1, 0x02: 4, 0x23: 2}
_PROPERTY_FIELDS = {0x03: 1, _RESPONSE_TOPIC: 1, _CORRELATION_DATA: 1, 0x26: 2}


def encode_publish(message: Message, packet_id: int, has_properties: bool) -> bytes:
    body = _with_length(message.topic.encode()) + (packet_id.to_bytes(2) if message.qos else b"")
    if has_properties and message.correlation is not None:
        properties = bytes([_CORRELATION_DATA]) + _with_length(message.correlation)
        body += _as_variable_integer(len(properties)) + properties
    elif has_properties:
        body += b"\0"
    header = bytes([_PUBLISH | message.qos << 1 | message.retain])
    return header + _as_variable_integer(len(body) + len(message.payload)) + body + message.payload


def encode_puback(packet_id: int) -> bytes:
    return _PUBACK + packet_id.to_bytes(2)


def decode_publish(header: int, packet: bytes | bytearray, has_properties: bool) -> Message:
    """Any bytes give a message. Of the properties, only those that address a reply are kept."""
    body, qos = io.BytesIO(packet), header >> 1 & 3
    topic = _field(body).decode(errors="surrogateescape")
    packet_id = int.from_bytes(body.read(2)) if qos else 0
    found = {}
    if has_properties and (length := _variable_integer(body)):
        properties = io.BytesIO(body.read(length))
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
        is_duplicate=bool(header & 8),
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
