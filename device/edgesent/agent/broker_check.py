"""The doctor's test of a broker: all that an agent does there, without disturbing a running one."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace

from edgesent.agent.feature import MAIN, PUBLISHER
from edgesent.agent.features import make_features
from edgesent.agent.features.health import Health
from edgesent.agent.models import ModelSet
from edgesent.agent.probe import Echo, ProbeResult, echo, probe
from edgesent.agent.scoring import score
from edgesent.config import AgentConfig
from edgesent.errors import BrokerError
from edgesent.limits import MAX_REQUEST_BYTES
from edgesent.mqtt import wire
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.connection import TOO_LARGE, Connection, Identity, SubscriptionError
from edgesent.mqtt.handshake import connect, connect_with_will
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import OFFLINE, Topics

_SIZE_SETTINGS = "max_packet_size, message_size_limit"


class BrokerCheck:
    def __init__(self, config: AgentConfig, models: ModelSet) -> None:
        self._broker, self._topics, self._models = Broker.of(config), Topics.of(config.name), models
        self._features = make_features(config, models)
        self._health = Health(config, models)
        self._subscriptions = [s for f in (*self._features, self._health) for s in f.subscriptions]
        # The agent's own client ids would disconnect it, and its own group would take its requests.
        self._token = f"doctor-{secrets.token_hex(3)}"
        self._client_id = f"{self._topics.client_id}/{self._token}"
        self._names = [self._topics, *([Topics.of(config.pool)] if config.pool else [])]

    def run(self) -> tuple[str, list[str]]:
        """A summary, and the broker's limitations. Raises if the agent would not work."""
        probed = probe(self._broker, self._client_id, self._subscriptions)
        self._broker = replace(self._broker, protocol=probed.protocol)
        with ExitStack() as stack:
            will = Message(f"{self._topics.reply}/{self._token}", OFFLINE)
            output = connect_with_will(self._broker, self._client_id, will, probed.capabilities)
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
            self._check_round_trip(output, probed)
            notes = [*self._untested(probed), *self._refused_announcements(output)]
        notes += self._session_limitations(output)
        return f"{self._broker} works for this agent, over MQTT {probed.protocol}", notes

    def _connect(self, suffix: str, keep_session: bool = False) -> Connection:
        return connect(self._broker, Identity(f"{self._client_id}{suffix}/in", keep_session))

    def _subscribe(self, connection: Connection, suffix: str) -> None:
        mine = [
            replace(each, group=each.group and self._token)
            for each in self._subscriptions
            if each.connection == suffix
        ]
        connection.subscribe({each.full_filter: 0 for each in mine})
        connection.wait_until(lambda: connection.is_subscribed)

    def _check_round_trip(self, output: Connection, probed: ProbeResult) -> None:
        """The probe has sent a request. Send a real reply, as an agent would."""
        request, model = wire.Request({"id": 1}), self._models.default
        payload = wire.encode_reply(request, score(model, ["good"]), model.model_id)
        replies = [Message(f"{name.reply}/{self._token}", payload) for name in self._names]
        for name, reply in zip(self._names, replies, strict=True):
            if (refusal := _refusal(output, reply)) == TOO_LARGE:
                raise BrokerError(f"{self._broker} finds a reply too large ({_SIZE_SETTINGS})")
            if refusal:
                raise BrokerError(
                    f"{self._broker} refuses replies: {refusal}; "
                    f"let this user write {name.reply}/# in its access rules (acl_file)"
                )
        is_silent = output.protocol != "5" or not output.capabilities.max_qos
        if probed.echoes[self._topics.request] is Echo.UNKNOWN or (
            is_silent and echo(output, replies[0]) is not Echo.DELIVERED
        ):
            raise BrokerError(
                f"a test message was lost, and {self._broker} cannot say why; let this user read "
                f"and write edgesent/{self._topics.name}/# (acl_file), and check message_size_limit"
            )

    def _untested(self, probed: ProbeResult) -> Iterator[str]:
        for each in self._subscriptions:
            outcome = probed.echoes.get(each.topic_filter)
            if each.connection != PUBLISHER and outcome is not Echo.DELIVERED:
                yield (
                    f"no test message could be sent on {each.topic_filter}; "
                    "make sure that the access rules (acl_file) let this user read it"
                )

    def _refused_announcements(self, output: Connection) -> Iterator[str]:
        """Nothing is retained, and a made-up status or health is never published."""
        for feature in self._features:
            for message in feature.announce():
                if refusal := _refusal(output, message._replace(retain=False)):
                    yield f"the broker refuses messages on {message.topic}: {refusal}"

    def _session_limitations(self, output: Connection) -> Iterator[str]:
        self._connect(MAIN, keep_session=True).close()
        with closing(self._connect(MAIN, keep_session=True)) as resumed:
            granted = resumed.capabilities.session_expiry
        self._connect(MAIN).close()  # a clean start removes the session
        yield from replace(output.capabilities, session_expiry=granted).limitations()
        if not resumed.session_present:
            yield "the broker keeps no sessions, so requests to an absent agent are lost"
        if (limit := output.capabilities.max_packet_bytes) < MAX_REQUEST_BYTES:
            yield f"a request or reply may have only {limit:,} bytes (max_packet_size)"
        if output.protocol != "5":
            yield (
                "under MQTT 3.1.1 the broker's own queue must hold a whole burst of requests "
                "(max_queued_messages)"
            )


def _refusal(connection: Connection, message: Message) -> str | None:
    if not connection.can_carry(message):
        return TOO_LARGE
    connection.publish(message)
    connection.wait_until(lambda: not connection.unconfirmed_count)
    return connection.take_confirmed()[-1][1]
