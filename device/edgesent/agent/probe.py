"""Testing that a broker delivers the agent's requests, before the agent says that it is online.

A SUBACK does not prove that. Mosquitto accepts a subscription that its `acl_file` forbids, and
brokers without shared subscriptions take `$share/...` for an ordinary topic.
"""

import secrets
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from enum import Enum, auto

from edgesent.agent.feature import PUBLISHER, Subscription
from edgesent.errors import BrokerError, ConfigError
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.capabilities import Capabilities
from edgesent.mqtt.connection import Connection, HandshakeError, Identity
from edgesent.mqtt.handshake import connect
from edgesent.mqtt.message import Message
from edgesent.mqtt.polling import exchange
from edgesent.mqtt.topics import ROOT

PROBE = b'{"probe":"edgesent"}'
"""Agents do not answer this payload."""

_DELIVERY_SECONDS = 2.0


class Echo(Enum):
    """What became of a message that a client sent to itself."""

    DELIVERED = auto()
    LOST = auto()
    """An MQTT 5 broker accepted it, and did not deliver it."""
    REFUSED = auto()
    UNKNOWN = auto()
    """It did not arrive, and this broker has no way to say that it refused it."""


@dataclass(frozen=True)
class ProbeResult:
    protocol: str
    capabilities: Capabilities
    echoes: dict[str, Echo]
    """By topic. An agent need not be allowed to publish requests, so it may be unable to test."""


def probe(broker: Broker, client_id: str, subscriptions: Sequence[Subscription]) -> ProbeResult:
    """Raises if a subscription cannot work."""
    # A filter outside our own topics belongs to another system, so we publish nothing to it.
    topics = [
        each.topic_filter
        for each in subscriptions
        if each.connection != PUBLISHER and each.topic_filter.startswith(ROOT)
    ]
    is_pool = any(each.is_shared for each in subscriptions)
    echoes, shared = dict.fromkeys(topics, Echo.REFUSED), None
    # Some brokers disconnect a client that breaks an access rule.
    with closing(connect(broker, Identity(client_id))) as connection, suppress(BrokerError):
        for topic in topics:
            echoes[topic] = echo(connection, Message(topic, PROBE))
            is_due = is_pool and shared is None and echoes[topic] is Echo.DELIVERED
            if is_due and connection.capabilities.shared_subscriptions:
                shared = echo(connection, Message(topic, PROBE), secrets.token_hex(4))
    if broker.protocol == "3.1.1" and Echo.UNKNOWN in echoes.values():
        with suppress(HandshakeError):  # the rules are the same under MQTT 5, which reports them
            echoes = probe(replace(broker, protocol="5"), client_id, subscriptions).echoes
    capabilities = connection.capabilities
    if is_pool and (not capabilities.shared_subscriptions or shared in (Echo.LOST, Echo.UNKNOWN)):
        raise ConfigError(f"{broker} has no shared subscriptions, which --pool and $share/ need")
    for each in subscriptions:
        if not capabilities.wildcards and {"+", "#"} & set(each.topic_filter):
            raise ConfigError(f"{each.topic_filter} has a wildcard, and {broker} allows none")
        if echoes.get(each.topic_filter) is Echo.LOST:
            raise BrokerError(
                f"{broker} does not deliver {each.topic_filter} to this user; "
                "let it read that topic in the broker's access rules (acl_file)"
            )
    return ProbeResult(connection.protocol, capabilities, echoes)


def echo(connection: Connection, message: Message, group: str | None = None) -> Echo:
    """Subscribe to the message's topic, publish it, and see whether anything arrives."""
    arrived: list[bool] = []

    def discard_input() -> bool:
        for received in connection.take_messages():
            connection.acknowledge(received)
            if received.topic == message.topic and not received.retain:
                arrived[:] = [True]
        return True

    topic_filter = Subscription(message.topic, group=group).full_filter
    connection.subscribe({topic_filter: 1})
    connection.wait_until(lambda: discard_input() and connection.is_subscribed)
    connection.publish(message)
    connection.wait_until(lambda: discard_input() and not connection.unconfirmed_count)
    is_refused = any(refusal for _, refusal in connection.take_confirmed())
    deadline = time.monotonic() + _DELIVERY_SECONDS
    while not (arrived or is_refused) and (left := deadline - time.monotonic()) > 0:
        exchange([connection], left)
        discard_input()
    connection.unsubscribe(topic_filter)
    connection.wait_until(lambda: discard_input() and connection.is_subscribed)
    if arrived:
        return Echo.DELIVERED
    if is_refused:
        return Echo.REFUSED
    return Echo.LOST if connection.reports_refusals else Echo.UNKNOWN
