"""Connections to a broker, driven by the caller's own thread."""

import math
import select
import ssl
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from paho.mqtt.client import MQTT_ERR_SUCCESS
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from edgesent.errors import BrokerError
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.message import Message
from edgesent.mqtt.paho_client import PahoClient

TOO_LARGE = "too large"

_FIRST_FAILURE_CODE = 0x80
_NOT_VALID_YET = 9  # OpenSSL's code
_PUBLISH_REFUSALS = {0x87: "not authorized", 0x90: "bad topic", 0x95: TOO_LARGE, 0x97: "over quota"}
_ANSWER_SECONDS, _UPKEEP_SECONDS = 5.0, 0.05
_SESSION_SECONDS = 7 * 24 * 3600
_MAX_IN_FLIGHT = 64
_PUBLISH_OVERHEAD = 16  # bytes of a packet that are not its topic, payload or correlation data
_REFUSAL_CAUSES = {
    "Bad user name or password": "wrong user name or password",
    "Not authorized": "not authorized; check the user name and password",
    "Session taken over": "another agent with the same name took its place",
}


@dataclass(frozen=True)
class Identity:
    client_id: str
    keep_session: bool = False
    """The broker holds this client's QoS 1 messages while it is away."""
    will: Message | None = None
    is_caller: bool = False
    """A caller's CONNECT has no properties, so an older broker refuses it without delay."""


class _NoAnswer(BrokerError):
    """The broker hung up or fell silent, as some do when they meet MQTT 5."""


class _NotValidYet(BrokerError):
    pass


class _WrongProtocol(BrokerError):
    pass


def connect(
    broker: Broker, identity: Identity, protocol: str | None = None, timeout: float = math.inf
) -> "Connection":
    try:
        return _connect(broker, identity, protocol, timeout)
    except _NotValidYet:
        if broker.undated_tls is None:
            raise
    return _connect(replace(broker, tls=broker.undated_tls), identity, protocol, timeout)


def _connect(
    broker: Broker, identity: Identity, protocol: str | None, timeout: float
) -> "Connection":
    """Unless told which, speak MQTT 5 if the broker does, and else 3.1.1."""
    protocol = protocol or broker.protocol
    patience = min(_ANSWER_SECONDS, timeout if protocol else timeout / 2)
    attempt = partial(Connection, broker, identity, patience=patience)
    if protocol:
        return attempt(protocol)
    try:
        return attempt("5")
    except _WrongProtocol:
        pass
    except _NoAnswer:
        # An outage looks the same. Prove that the broker is up, then give 5 one more chance.
        attempt("3.1.1").close()
        with suppress(_NoAnswer, _WrongProtocol):
            return attempt("5")
    return attempt("3.1.1")


def exchange(connections: Sequence["Connection"], timeout: float) -> None:
    """Send what is waiting, wait for traffic, and take it in. A lost connection raises."""
    # While the broker takes nothing from us, take nothing from it: that bounds what we hold.
    writers = [connection for connection in connections if not connection.flush()]
    readers = [c for c in connections if c not in writers and not c.is_paused]
    if timeout and not any(connection.has_news for connection in readers):
        readers = _wait(readers, writers, timeout)
    for connection in readers:
        connection.read()
    for connection in connections:
        connection.keep_alive()


def _wait(
    readers: list["Connection"], writers: list["Connection"], timeout: float
) -> list["Connection"]:
    """The readers that have something. Select fails past 1,024 open files; Windows has no poll."""
    if not hasattr(select, "poll"):
        return select.select(readers, writers, [], timeout)[0]
    poll = select.poll()
    for connection in readers + writers:
        poll.register(connection, select.POLLIN if connection in readers else select.POLLOUT)
    ready = dict(poll.poll(timeout * 1000))
    return [connection for connection in readers if connection.fileno() in ready]


class Connection:
    """It never reconnects, so no acknowledgement or queued reply outlives its connection."""

    def __init__(self, broker: Broker, identity: Identity, protocol: str, patience: float) -> None:
        self.broker = broker
        self.protocol = protocol
        self.is_paused = False
        """Left unread, so that what the broker sends backs up at the broker."""
        self._patience = patience
        self._accepted = False
        self._next_upkeep = 0.0
        self._largest_packet = math.inf
        self._refusal: BrokerError | None = None
        self._subscribing: dict[int | None, list[str]] = {}
        self._unconfirmed: dict[int, Any] = {}
        self._client = self._make_client(identity)
        try:
            self._open(identity)
            self.wait_until(lambda: self._accepted)
        except BaseException:
            self.abandon()
            raise

    @property
    def is_subscribed(self) -> bool:
        """Whether the broker has agreed to every change of subscription."""
        return not self._subscribing

    @property
    def unconfirmed(self) -> Collection[Any]:
        """The receipts of the QoS 1 messages that the broker has yet to confirm, oldest first."""
        return self._unconfirmed.values()

    @property
    def has_news(self) -> bool:
        return bool(self._client.inbox) or self._client.may_have_more

    def subscribe(self, qos_by_topic: Mapping[str, int]) -> None:
        _, packet_id = self._client.subscribe(list(qos_by_topic.items()))
        self._subscribing[packet_id] = list(qos_by_topic)

    def unsubscribe(self, topic: str) -> None:
        self._subscribing[self._client.unsubscribe(topic)[1]] = [topic]

    def can_carry(self, message: Message) -> bool:
        size = len(message.topic.encode()) + len(message.payload) + len(message.correlation or b"")
        return size + _PUBLISH_OVERHEAD <= self._largest_packet

    def publish(self, message: Message, receipt: object = None) -> None:
        """At QoS 1, `take_confirmed` gives the receipt back once the broker has answered."""
        if packet_id := self._client.send(message):
            self._unconfirmed[packet_id] = receipt

    def acknowledge(self, message: Message) -> None:
        self._client.acknowledge(message)

    def take_messages(self) -> list[Message]:
        messages, self._client.inbox = self._client.inbox, []
        return messages

    def take_confirmed(self) -> list[tuple[Any, str | None]]:
        """Receipts, each with the broker's reason if it refused the message."""
        confirmed, self._client.confirmed = self._client.confirmed, []
        return [(self._unconfirmed.pop(packet_id), _refusal(code)) for packet_id, code in confirmed]

    def wait_until(self, done: Callable[[], object]) -> None:
        deadline = time.monotonic() + self._patience
        while not done():
            if (left := deadline - time.monotonic()) <= 0:
                raise _NoAnswer(f"{self.broker} does not answer as an MQTT broker")
            exchange([self], min(left, 0.5))

    def close(self) -> None:
        """Leave politely: the will is not sent."""
        self._client.disconnect()
        self.abandon()

    def abandon(self) -> None:
        """Hang up, so that the broker sends the will."""
        self._client.hang_up()

    def fileno(self) -> int:
        if (socket := self._client.socket()) is None:
            raise self._loss()
        return socket.fileno()

    def flush(self) -> bool:
        """Whether all that was waiting has been sent."""
        try:
            self._client.flush()
        except OSError as error:
            raise self._loss(error) from None
        return not self._client.unsent

    def read(self) -> None:
        try:
            self._client.read_waiting()
        except OSError as error:
            raise self._loss(error) from None

    def keep_alive(self) -> None:
        if self.is_paused:
            self._client.count_as_alive()
        if self._refusal or self._client.socket() is None:
            raise self._loss()
        if (now := time.monotonic()) >= self._next_upkeep:
            self._next_upkeep = now + _UPKEEP_SECONDS
            if self._client.loop_misc() != MQTT_ERR_SUCCESS:
                raise self._loss()

    def _make_client(self, identity: Identity) -> PahoClient:
        broker = self.broker
        websocket = broker.websocket_path is not None
        client = PahoClient(identity.client_id, self.protocol, identity.keep_session, websocket)
        client.connect_timeout = self._patience
        client.on_connect = self._on_connect
        client.on_disconnect = self._on_disconnect
        client.on_subscribe = client.on_unsubscribe = self._on_subscription
        if broker.websocket_path:
            client.ws_set_options(broker.websocket_path)
        if broker.tls:
            client.tls_set_context(broker.tls)
        if broker.username is not None:
            client.username_pw_set(broker.username, broker.password)  # type: ignore[arg-type]
        if identity.will:
            client.will_set(*identity.will[:4])
        return client

    def _open(self, identity: Identity) -> None:
        broker, options = self.broker, dict[str, Any]()
        if self.protocol == "5" and not identity.is_caller:
            # No Maximum Packet Size: Mosquitto would drop larger requests and then stall.
            options["clean_start"] = not identity.keep_session
            options["properties"] = _properties(
                PacketTypes.CONNECT,
                ReceiveMaximum=_MAX_IN_FLIGHT,
                SessionExpiryInterval=_SESSION_SECONDS if identity.keep_session else 0,
            )
        try:
            self._client.connect(broker.host, broker.port, broker.keepalive, **options)
        except ssl.SSLCertVerificationError as error:
            kind = _NotValidYet if error.verify_code == _NOT_VALID_YET else BrokerError
            raise kind(
                f"the certificate of {broker} is not trusted: {error.verify_message.rstrip('.')}; "
                "check --ca-file, the host name and this machine's clock"
            ) from None
        except OSError as error:
            raise BrokerError(f"cannot reach {broker}: {error.strerror or error}") from None

    def _loss(self, error: OSError | None = None) -> BrokerError:
        if self._refusal:
            return self._refusal
        cause = f" ({error.reason})" if isinstance(error, ssl.SSLError) else ""
        if self._accepted:
            return BrokerError(f"lost the connection to {self.broker}{cause}")
        hint = "a client certificate that it trusts" if self.broker.tls else "mqtts:// or ws://"
        return _NoAnswer(f"{self.broker} hung up at once{cause}; it may want {hint}")

    def _refuse(self, what: str, verdict: ReasonCode) -> None:
        kind = _WrongProtocol if verdict == "Unsupported protocol version" else BrokerError
        cause = _REFUSAL_CAUSES.get(str(verdict), str(verdict).lower())
        self._refusal = kind(f"{self.broker} {what}: {cause}")

    def _on_connect(self, _c: Any, _u: Any, _f: Any, verdict: ReasonCode, limits: Any) -> None:
        if verdict.is_failure:
            self._refuse("refused the connection", verdict)
            return
        self._accepted = True
        self._largest_packet = getattr(limits, "MaximumPacketSize", self._largest_packet)
        most = getattr(limits, "ReceiveMaximum", _MAX_IN_FLIGHT)
        self._client.most_in_flight = min(most, _MAX_IN_FLIGHT)

    def _on_disconnect(self, _c: Any, _u: Any, flags: Any, verdict: ReasonCode, _p: Any) -> None:
        if flags.is_disconnect_packet_from_server:
            self._refuse("ended the connection", verdict)

    def _on_subscription(
        self, _c: Any, _u: Any, packet_id: int, verdicts: list[ReasonCode], _p: Any
    ) -> None:
        for topic, verdict in zip(self._subscribing.pop(packet_id, ()), verdicts, strict=False):
            if verdict.is_failure:
                self._refusal = self._refusal or BrokerError(
                    f"{self.broker} refused the subscription to {topic} "
                    f"({str(verdict).lower()}); check its access rules"
                )


def _refusal(code: int) -> str | None:
    if code < _FIRST_FAILURE_CODE:
        return None
    return _PUBLISH_REFUSALS.get(code, f"reason code {code}")


def _properties(packet_type: int, **values: object) -> Any:
    properties = Properties(packet_type)  # type: ignore[no-untyped-call]
    for name, value in values.items():
        setattr(properties, name, value)
    return properties
