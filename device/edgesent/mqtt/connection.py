"""One connection to a broker. The caller's own thread drives it, by calling `exchange`."""

import ssl
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from paho.mqtt.client import MQTT_ERR_SUCCESS
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from edgesent.errors import BrokerError
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.capabilities import MAX_RECEIVE_MAXIMUM, SESSION_EXPIRY_SECONDS, Capabilities
from edgesent.mqtt.message import Message
from edgesent.mqtt.packets import encode_puback, encode_publish
from edgesent.mqtt.paho_client import PahoClient
from edgesent.mqtt.polling import exchange

TOO_LARGE, OVER_QUOTA = "too large", "over quota"

_MIN_FAILURE_CODE = 0x80
_NOT_VALID_YET = 9  # OpenSSL's code
_PUBLISH_REFUSALS = {0x87: "not authorized", 0x90: "bad topic", 0x95: TOO_LARGE, 0x97: OVER_QUOTA}
_KEEPALIVE_CHECK_SECONDS = 0.05
_MAX_IN_FLIGHT = 64
_FIRST_PACKET_ID = 60_000  # far from the ids that paho gives to subscriptions, which start at 1
_PUBLISH_OVERHEAD = 16  # bytes of a packet that are not its topic, payload or correlation data
_REFUSAL_CAUSES = {
    "Bad user name or password": "wrong user name or password",
    "Not authorized": "not authorized; check the user name and password, and allow_anonymous",
    "Client identifier not valid": "it rejects our client id or keepalive; check max_keepalive",
    "Session taken over": "another agent with the same name took its place",
}


@dataclass(frozen=True)
class Identity:
    client_id: str
    keep_session: bool = False
    """A persistent session: the broker holds this client's QoS 1 messages while it is away."""
    will: Message | None = None
    is_caller: bool = False
    """A caller's CONNECT has no properties, so that an older broker refuses it without delay."""


class HandshakeError(BrokerError):
    """The broker was reached, and did not accept the connection."""


class NoAnswerError(HandshakeError):
    """The broker closed the connection or stayed silent, as some do with MQTT 5 clients."""


class ProtocolVersionError(HandshakeError):
    pass


class SubscriptionError(BrokerError):
    pass


class CertificateNotValidYetError(BrokerError):
    pass


class Connection:
    """It never reconnects, so no acknowledgement or queued reply outlives its connection."""

    def __init__(self, broker: Broker, identity: Identity, protocol: str, timeout: float) -> None:
        self.broker = broker
        self.protocol = protocol
        self.capabilities = Capabilities()
        self.session_present = False
        self.is_paused = False
        """While this is set, `exchange` does not read the connection."""
        self._timeout = timeout
        self._is_accepted = False
        self._requested_expiry: int | None = None
        self._next_keepalive_check = 0.0
        self._refusal: BrokerError | None = None
        self._subscribing: dict[int | None, Mapping[str, int]] = {}
        self._queued: deque[tuple[Message, Any]] = deque()
        self._in_flight: dict[int, Any] = {}
        self._free_ids = deque(range(_FIRST_PACKET_ID, _FIRST_PACKET_ID + _MAX_IN_FLIGHT))
        self._confirmed: list[tuple[Any, str | None]] = []
        self._client = self._make_client(identity)
        try:
            self._open(identity)
            self.wait_until(lambda: self._is_accepted)
        except BaseException:
            self.abort()
            raise

    @property
    def is_subscribed(self) -> bool:
        """Whether the broker has agreed to every change of subscription."""
        return not self._subscribing

    @property
    def reports_refusals(self) -> bool:
        """Only the PUBACK of MQTT 5 can say that a message was refused."""
        return self.protocol == "5" and self.capabilities.max_qos > 0

    @property
    def unconfirmed_count(self) -> int:
        return len(self._in_flight) + len(self._queued)

    @property
    def has_input(self) -> bool:
        return bool(self._client.inbox) or self._client.may_have_more

    def unconfirmed(self) -> list[Any]:
        """The tags of the QoS 1 messages that the broker has yet to confirm, oldest first."""
        return [*self._in_flight.values(), *(tag for _, tag in self._queued)]

    def subscribe(self, qos_by_filter: Mapping[str, int]) -> None:
        """A request may be repeated. The answer to any of its tries then counts for all."""
        self._subscribing[self._client.subscribe(list(qos_by_filter.items()))[1]] = qos_by_filter

    def unsubscribe(self, topic_filter: str) -> None:
        self._subscribing[self._client.unsubscribe(topic_filter)[1]] = {topic_filter: 0}

    def fits_in_packet(self, message: Message) -> bool:
        size = len(message.topic.encode()) + len(message.payload) + len(message.correlation or b"")
        return size + _PUBLISH_OVERHEAD <= self.capabilities.max_packet_bytes

    def publish(self, message: Message, tag: object = None) -> None:
        """At QoS 1, `take_confirmed` returns the tag once the broker has answered."""
        if message.retain and not self.capabilities.retain:
            message = message._replace(retain=False)
        if message.qos and self.capabilities.max_qos:
            self._queued.append((message, tag))
            self._send_queued()
            return
        self._client.outbox += encode_publish(message._replace(qos=0), 0, self.protocol == "5")
        if message.qos:
            self._confirmed.append((tag, None))

    def acknowledge(self, message: Message) -> None:
        if message.qos:
            self._client.outbox += encode_puback(message.packet_id)

    def take_messages(self) -> list[Message]:
        messages, self._client.inbox = self._client.inbox, []
        return messages

    def take_confirmed(self) -> list[tuple[Any, str | None]]:
        """Tags, each with the broker's reason if it refused the message."""
        confirmed, self._confirmed = self._confirmed, []
        return confirmed

    def wait_until(self, is_done: Callable[[], object]) -> None:
        deadline = time.monotonic() + self._timeout
        while not is_done():
            if (left := deadline - time.monotonic()) <= 0:
                raise NoAnswerError(f"{self.broker} does not answer as an MQTT broker")
            exchange([self], min(left, 0.5))

    def close(self) -> None:
        """Send DISCONNECT, so that the broker does not publish the will."""
        with suppress(OSError):
            self._client.disconnect_and_wait()
        self.abort()

    def abort(self) -> None:
        """Close the socket and send nothing. The broker then publishes the will."""
        if socket := self._client.socket():
            socket.close()

    def fileno(self) -> int:
        if (socket := self._client.socket()) is None:
            raise self._loss()
        return socket.fileno()

    def flush(self) -> bool:
        """Whether all that was waiting has been sent."""
        try:
            return self._client.flush()
        except OSError as error:
            raise self._loss(error) from None

    def read(self) -> int:
        try:
            return self._client.read()
        except OSError as error:
            raise self._loss(error) from None
        finally:
            if self._client.pubacks:
                self._handle_pubacks()

    def keep_alive(self) -> None:
        if self.is_paused:
            self._client.count_as_alive()
        if self._refusal or self._client.socket() is None:
            raise self._loss()
        if (now := time.monotonic()) >= self._next_keepalive_check:
            self._next_keepalive_check = now + _KEEPALIVE_CHECK_SECONDS
            if self._client.loop_misc() != MQTT_ERR_SUCCESS:
                raise self._loss()

    def _send_queued(self) -> None:
        window = min(self.capabilities.receive_maximum, _MAX_IN_FLIGHT)
        while self._queued and len(self._in_flight) < window:
            packet_id = self._free_ids.popleft()
            message, self._in_flight[packet_id] = self._queued.popleft()
            self._client.outbox += encode_publish(message, packet_id, self.protocol == "5")

    def _handle_pubacks(self) -> None:
        for packet_id, code in self._client.pubacks:
            if packet_id in self._in_flight:
                self._confirmed.append((self._in_flight.pop(packet_id), _publish_refusal(code)))
                self._free_ids.append(packet_id)
        self._client.pubacks.clear()
        self._send_queued()

    def _make_client(self, identity: Identity) -> PahoClient:
        broker = self.broker
        websocket = broker.websocket_path is not None
        client = PahoClient(identity.client_id, self.protocol, identity.keep_session, websocket)
        client.connect_timeout = self._timeout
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
            # Mosquitto queues only 1,000 messages beyond the Receive Maximum, and drops the rest.
            # We set no Maximum Packet Size: it would drop larger requests silently, and then stall.
            self._requested_expiry = SESSION_EXPIRY_SECONDS if identity.keep_session else 0
            properties: Any = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            properties.ReceiveMaximum = MAX_RECEIVE_MAXIMUM
            properties.SessionExpiryInterval = self._requested_expiry
            options = {"clean_start": not identity.keep_session, "properties": properties}
        try:
            self._client.connect(broker.host, broker.port, broker.keepalive, **options)
        except ssl.SSLCertVerificationError as error:
            is_early = error.verify_code == _NOT_VALID_YET
            raise (CertificateNotValidYetError if is_early else BrokerError)(
                f"the certificate of {broker} is not trusted: {error.verify_message.rstrip('.')}; "
                "check --ca-file, the host name and this machine's clock"
            ) from None
        except OSError as error:
            raise BrokerError(f"cannot reach {broker}: {error.strerror or error}") from None

    def _loss(self, error: OSError | None = None) -> BrokerError:
        if self._refusal:
            return self._refusal
        cause = f" ({error.reason})" if isinstance(error, ssl.SSLError) else ""
        if self._is_accepted:
            return BrokerError(f"lost the connection to {self.broker}{cause}")
        hint = (
            "a client certificate that it trusts, and that is not revoked"
            if self.broker.tls
            else "mqtts:// or ws://"
        )
        return NoAnswerError(
            f"{self.broker} closed the connection at once{cause}; it may want {hint}"
        )

    def _on_connect(self, _c: Any, _u: Any, flags: Any, reason: ReasonCode, connack: Any) -> None:
        if reason.is_failure:
            is_version = reason == "Unsupported protocol version"
            self._refusal = (ProtocolVersionError if is_version else HandshakeError)(
                f"{self.broker} refused the connection: {_cause(reason)}"
            )
            return
        self._is_accepted, self.session_present = True, flags.session_present
        self.capabilities = Capabilities.of(connack, self._requested_expiry)

    def _on_disconnect(self, _c: Any, _u: Any, flags: Any, reason: ReasonCode, _p: Any) -> None:
        if flags.is_disconnect_packet_from_server:
            self._refusal = BrokerError(f"{self.broker} ended the connection: {_cause(reason)}")

    def _on_subscription(
        self, _c: Any, _u: Any, packet_id: int, reasons: list[ReasonCode], _p: Any
    ) -> None:
        requested = self._subscribing.get(packet_id, {})
        self._subscribing = {k: v for k, v in self._subscribing.items() if v != requested}
        for (topic_filter, qos), reason in zip(requested.items(), reasons, strict=False):
            if reason.is_failure:
                self._refusal = self._refusal or SubscriptionError(
                    f"{self.broker} refused the subscription to {topic_filter} "
                    f"({str(reason).lower()}); check its access rules"
                )
            elif reason.value < qos:  # the only way in which an MQTT 3.1.1 broker says this
                self.capabilities = replace(self.capabilities, max_qos=0)


def _cause(reason: ReasonCode) -> str:
    return _REFUSAL_CAUSES.get(str(reason), str(reason).lower())


def _publish_refusal(code: int) -> str | None:
    if code < _MIN_FAILURE_CODE:
        return None
    return _PUBLISH_REFUSALS.get(code, f"reason code {code}")
