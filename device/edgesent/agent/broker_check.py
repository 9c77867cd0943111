"""The doctor's test of a broker: all that an agent does there, without disturbing a running one."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

from edgesent.agent.feature import MAIN, PUBLISHER, Subscription
from edgesent.agent.features import make_features
from edgesent.agent.features.health import Health
from edgesent.agent.models import ModelSet
from edgesent.agent.probe import Echo, ProbeResult, echo, probe
from edgesent.agent.scoring import score
from edgesent.config import AgentConfig
from edgesent.errors import BrokerError, RequestError
from edgesent.limits import MAX_REQUEST_BYTES
from edgesent.mqtt import wire
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.capabilities import Capabilities
from edgesent.mqtt.connection import (
    TOO_LARGE,
    Connection,
    HandshakeError,
    Identity,
    SubscriptionError,
)
from edgesent.mqtt.handshake import connect, connect_with_will
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import OFFLINE, Topics

_SIZE_SETTINGS = "max_packet_size, message_size_limit"
_UNKNOWN = "unknown"


class BrokerCheck:
    def __init__(self, config: AgentConfig, models: ModelSet) -> None:
        self._broker, self._topics, self._models = Broker.of(config), Topics.of(config.name), models
        self._features = make_features(config, models)
        self._health = Health(config, models)
        self._subscriptions = [s for f in (*self._features, self._health) for s in f.subscriptions]
        # The agent's own client ids would disconnect it, and its own group would take its requests.
        self._token = f"doctor-{secrets.token_hex(3)}"
        self._client_id = f"{self._topics.client_id}/{self._token}"
        self._test_broker = self._broker

    def run(self) -> tuple[str, list[str]]:
        """A summary, and the broker's limitations. Raises if the agent would not work."""
        probed = probe(self._broker, self._client_id, self._subscriptions)
        self._broker = self._test_broker = replace(self._broker, protocol=probed.protocol)
        capabilities = self._check_connections(probed.capabilities)
        if probed.protocol != "5":
            with suppress(HandshakeError):  # MQTT 5 has the same rules, and reports a refusal
                self._connect_for_test(newer := replace(self._broker, protocol="5")).close()
                self._test_broker = newer
        untested = [*self._check_replies(), *self._untested_subscriptions(probed)]
        notes = [*untested, *self._check_announcements(), *self._limitations(capabilities)]
        verdict = "passes the tests that could be made" if untested else "works for this agent"
        return f"{self._broker} {verdict}, over MQTT {probed.protocol}", notes

    def _connect(self, suffix: str, keep_session: bool = False) -> Connection:
        return connect(self._broker, Identity(f"{self._client_id}{suffix}/in", keep_session))

    def _connect_for_test(self, broker: Broker) -> Connection:
        """Each test has its own, because a broker may disconnect a client that breaks a rule."""
        return connect(broker, Identity(self._client_id, is_caller=True))

    def _check_connections(self, offered: Capabilities) -> Capabilities:
        with ExitStack() as stack:
            will = Message(f"{self._topics.reply}/{self._token}", OFFLINE)
            output = connect_with_will(self._broker, self._client_id, will, offered)
            stack.callback(output.close)
            try:
                for suffix in {each.connection for each in self._subscriptions}:
                    connection = output if suffix == PUBLISHER else self._connect(suffix)
                    stack.callback(connection.close)
                    self._subscribe(connection, suffix)
                self._subscribe(output, PUBLISHER)  # fails if a later connection replaced this one
            except SubscriptionError:
                raise
            except BrokerError as error:
                raise BrokerError(
                    f"an agent needs several connections at once, but {error} "
                    "(max_connections, use_username_as_clientid)"
                ) from None
        return output.capabilities

    def _subscribe(self, connection: Connection, suffix: str) -> None:
        mine = [
            Subscription(each.plain_filter, group=self._token if each.is_shared else None)
            for each in self._subscriptions
            if each.connection == suffix
        ]
        connection.subscribe({each.full_filter: 0 for each in mine})
        connection.wait_until(lambda: connection.is_subscribed)

    def _check_replies(self) -> Iterator[str]:
        """Each is as long as a real reply. It is an error, so nobody can take it for a result."""
        request, model = wire.Request({"id": self._token}), self._models.current
        size = len(wire.encode_reply(request, score(model, ["good"]), model.model_id))
        request.error = RequestError("internal", "this is a test by edgesent doctor")
        payload = wire.encode_reply(request, [], model.model_id).ljust(size)
        for topic in (t for feature in self._features for t in feature.reply_topics(self._token)):
            refusal = self._refusal(Message(topic, payload))
            rule = topic.replace(f"/{self._token}/", "/+/").replace(self._token, "#")
            if refusal == _UNKNOWN:
                yield _lost(rule)
            elif refusal == TOO_LARGE:
                raise BrokerError(f"{self._broker} finds a reply too large ({_SIZE_SETTINGS})")
            elif refusal:
                raise BrokerError(
                    f"{self._broker} refuses replies: {refusal}; "
                    f"let this user write {rule} in its access rules (acl_file)"
                )

    def _untested_subscriptions(self, probed: ProbeResult) -> Iterator[str]:
        for each in self._subscriptions:
            is_proven = probed.echoes.get(each.topic_filter) is Echo.DELIVERED
            if not (is_proven or each.connection == PUBLISHER or self._retained(each)):
                yield (
                    f"no test message could be sent on {each.topic_filter}; "
                    "make sure that the access rules (acl_file) let this user read it"
                )

    def _check_announcements(self) -> Iterator[str]:
        """Nothing is retained. The status and health are those that the broker has, or empty."""
        messages = [message for feature in self._features for message in feature.announce()]
        for topic in (self._topics.status, self._topics.health):
            messages += self._retained(Subscription(topic)) or [Message(topic, b"")]
        for topic, payload, *_ in messages:
            if (refusal := self._refusal(Message(topic, payload))) == _UNKNOWN:
                yield _lost(topic)
            elif refusal:
                setting = _SIZE_SETTINGS if refusal == TOO_LARGE else "acl_file"
                yield f"the broker refuses messages on {topic}: {refusal} ({setting})"

    def _limitations(self, capabilities: Capabilities) -> Iterator[str]:
        self._connect(MAIN, keep_session=True).close()
        with closing(self._connect(MAIN, keep_session=True)) as resumed:
            granted = resumed.capabilities.session_expiry
        self._connect(MAIN).close()  # a clean start removes the session
        yield from replace(capabilities, session_expiry=granted).limitations()
        if not resumed.session_present:
            yield "the broker keeps no sessions, so requests to an absent agent are lost"
        if (limit := capabilities.max_packet_bytes) < MAX_REQUEST_BYTES:
            yield f"a request or reply may have only {limit:,} bytes (max_packet_size)"
        if self._broker.protocol != "5":
            yield (
                "under MQTT 3.1.1 the broker's own queue must hold a whole burst of requests "
                "(max_queued_messages)"
            )

    def _retained(self, subscription: Subscription) -> list[Message]:
        topic_filter = subscription.plain_filter
        with suppress(BrokerError), closing(self._connect_for_test(self._broker)) as connection:
            connection.subscribe({topic_filter: 0})
            connection.wait_until(lambda: connection.is_subscribed)
            connection.unsubscribe(topic_filter)  # its answer comes after the retained messages
            connection.wait_until(lambda: connection.is_subscribed)
            # amqtt also sends the retained messages of other clients' subscriptions.
            return [m for m in connection.take_messages() if subscription.matches(m.topic)][-1:]
        return []

    def _refusal(self, message: Message) -> str | None:
        """Why the broker does not take the message, or `_UNKNOWN` if it has no way to say."""
        with closing(self._connect_for_test(self._test_broker)) as connection:
            if not connection.fits_in_packet(message):
                return TOO_LARGE
            try:
                if not connection.reports_refusals:
                    return None if echo(connection, message) is Echo.DELIVERED else _UNKNOWN
                connection.publish(message)
                connection.wait_until(lambda: not connection.unconfirmed_count)
            except SubscriptionError:
                return _UNKNOWN
            except BrokerError as error:  # the agent would be disconnected again and again
                raise BrokerError(
                    f"on publishing to {message.topic}, {error} (acl_file, max_packet_size)"
                ) from None
            return connection.take_confirmed()[-1][1]


def _lost(topic: str) -> str:
    return (
        f"a test message on {topic} did not come back, and the broker cannot say why; "
        "make sure that the access rules (acl_file) let this user write it"
    )
