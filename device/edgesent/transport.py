"""One connection to a broker, driven by the caller's thread. Only this module knows paho."""

import select
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties, VariableByteIntegers
from paho.mqtt.reasoncodes import ReasonCode

from edgesent.broker import Broker
from edgesent.errors import BrokerError

_KEEPALIVE_SECONDS = 60
_ANSWER_SECONDS = 3.0
_MOST_READS_AT_ONCE = 128
_PROTOCOLS = {"5": paho.MQTTv5, "3.1.1": paho.MQTTv311}


class Message(NamedTuple):
    topic: str
    payload: bytes
    qos: int = 1
    retain: bool = False
    response_topic: str | None = None
    correlation: bytes | None = None


class _NoAnswer(BrokerError):
    """The broker hung up or fell silent, as some do when they meet MQTT 5."""


class _WrongProtocol(BrokerError):
    pass


def connect(broker: Broker, client_id: str, will: Message | None = None) -> "Connection":
    """Connect with MQTT 5 if the broker speaks it, else with 3.1.1."""
    if broker.protocol:
        return Connection(broker, broker.protocol, client_id, will)
    try:
        return Connection(broker, "5", client_id, will)
    except _WrongProtocol:
        pass
    except _NoAnswer:
        # An outage looks the same. Prove that the broker is up, then give 5 one more chance.
        Connection(broker, "3.1.1", client_id).close()
        with suppress(_NoAnswer, _WrongProtocol):
            return Connection(broker, "5", client_id, will)
    return Connection(broker, "3.1.1", client_id, will)


class Connection:
    """Any method raises `BrokerError` once the connection is lost. It never reconnects."""

    def __init__(
        self, broker: Broker, protocol: str, client_id: str, will: Message | None = None
    ) -> None:
        self.broker = broker
        self.protocol = protocol
        self._inbox: list[Message] = []
        self._verdicts: list[ReasonCode] = []
        self._last_sent: paho.MQTTMessageInfo | None = None
        self._client = client = _Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            protocol=_PROTOCOLS[protocol],
            reconnect_on_failure=False,
        )
        client.on_socket_open = _send_without_delay
        client.on_connect = lambda _c, _u, _flags, verdict, _p: self._verdicts.append(verdict)
        client.on_subscribe = lambda _c, _u, _mid, verdicts, _p: self._verdicts.extend(verdicts)
        client.on_message = self._on_message
        if will:
            client.will_set(will.topic, will.payload, will.qos, will.retain)
        try:
            client.connect(broker.host, broker.port, _KEEPALIVE_SECONDS)
        except OSError as error:
            raise BrokerError(f"cannot reach {broker}: {error.strerror or error}") from None
        verdict = self._await_verdict()
        if verdict.is_failure:
            kind = _WrongProtocol if verdict == "Unsupported protocol version" else BrokerError
            raise kind(f"{broker} refused the connection: {verdict}")

    def subscribe(self, topic: str) -> None:
        self._client.subscribe(topic, qos=1)
        if (verdict := self._await_verdict()).is_failure:
            raise BrokerError(f"{self.broker} refused the subscription to {topic}: {verdict}")

    def publish(self, message: Message) -> None:
        topic, payload, qos, retain, response_topic, correlation = message
        properties = None
        if self.protocol == "5" and (response_topic is not None or correlation is not None):
            properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
            if response_topic is not None:
                properties.ResponseTopic = response_topic
            if correlation is not None:
                properties.CorrelationData = correlation
        self._last_sent = self._client.publish(topic, payload, qos, retain, properties)

    def receive(self, timeout: float) -> list[Message]:
        """Wait for traffic, then take the messages that are already there. There may be none."""
        self._exchange(0 if self._inbox else timeout)
        messages, self._inbox = self._inbox, []
        return messages

    def close(self) -> None:
        """Let the broker take what was published, then leave. The will is not sent."""
        last = self._last_sent
        with suppress(BrokerError, RuntimeError, ValueError):
            self._await(lambda: last is None or last.is_published())
        self._client.disconnect()

    def _exchange(self, timeout: float) -> None:
        client = self._client
        sock: Any = client.socket()
        if sock is not None:
            writers = [sock] if client.want_write() else []
            readable, writable, _ = select.select([sock], writers, [], timeout)
            if writable:
                client.loop_write()
            for _ in range(_MOST_READS_AT_ONCE if readable else 0):
                client.loop_read()
                if client.socket() is None or not select.select([sock], [], [], 0)[0]:
                    break
        if client.loop_misc() != paho.MQTT_ERR_SUCCESS:
            raise _NoAnswer(f"{self.broker} closed the connection")

    def _await(self, done: Callable[[], object]) -> None:
        deadline = time.monotonic() + _ANSWER_SECONDS
        while not done():
            if (left := deadline - time.monotonic()) <= 0:
                raise _NoAnswer(f"{self.broker} does not answer as an MQTT broker")
            self._exchange(left)

    def _await_verdict(self) -> ReasonCode:
        try:
            self._await(lambda: self._verdicts)
        except _NoAnswer:
            if not self._verdicts:  # a refusal comes with a closed connection
                raise
        return self._verdicts.pop()

    def _on_message(self, _client: paho.Client, _: object, message: paho.MQTTMessage) -> None:
        self._inbox.append(
            Message(
                message.topic,
                bytes(message.payload),
                message.qos,
                message.retain,
                getattr(message.properties, "ResponseTopic", None),
                getattr(message.properties, "CorrelationData", None),
            )
        )


def _send_without_delay(_client: paho.Client, _: object, sock: Any) -> None:
    # Otherwise a reply waits 40 ms for the acknowledgement of the packet before it.
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


class _Client(paho.Client):
    """Paho hangs up on properties that brokers let through, such as U+FEFF in a user property."""

    def _handle_publish(self) -> MQTTErrorCode:
        try:
            return super()._handle_publish()
        except Exception:  # each kind of bad property raises its own
            if self.protocol != paho.MQTTv5:
                raise
        packet, has_id = self._in_packet["packet"], self._in_packet["command"] & 0b110
        start = 2 + int.from_bytes(packet[:2]) + (2 if has_id else 0)
        size, size_bytes = VariableByteIntegers.decode(packet[start:])  # type: ignore[no-untyped-call]
        packet[start : start + size_bytes + size] = b"\0"
        return super()._handle_publish()
