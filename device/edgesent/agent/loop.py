"""The agent's one thread: connect, serve, and connect again."""

import logging
import math
import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from edgesent.agent.feature import PUBLISHER, Feature, Subscription
from edgesent.agent.features import make_features
from edgesent.agent.features.health import Health
from edgesent.agent.models import ModelSet
from edgesent.agent.poison import PoisonMessages
from edgesent.agent.probe import Echo, probe
from edgesent.agent.publisher import Publisher
from edgesent.agent.session import Session
from edgesent.agent.subscriber import Subscriber, find_feature
from edgesent.agent.systemd import Systemd
from edgesent.config import AgentConfig
from edgesent.errors import BrokerError
from edgesent.model import Model
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.connection import Connection, Identity
from edgesent.mqtt.handshake import connect, connect_with_will
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import OFFLINE, ONLINE, Topics

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_MIN_RETRY_SECONDS, _MAX_RETRY_SECONDS = 0.25, 15.0
_STABLE_SECONDS = 2.0
_MAX_STOPPING_SECONDS = 30.0
# A broker passes requests to a frozen member of a pool for one and a half keepalive periods.
_MAX_POOL_KEEPALIVE = 10


class Agent:
    """`stop` and `reload` are safe from a signal handler or another thread."""

    def __init__(self, config: AgentConfig, load: Callable[[], Model] | None = None) -> None:
        self.topics = Topics.of(config.name)
        self.online = threading.Event()
        self._broker = Broker.of(config)
        self._models = ModelSet(load)
        self._client_id = config.client_id or self.topics.client_id
        features = make_features(config, self._models)
        self._health = Health(config, self._models, features)
        self._features = [*features, self._health]
        self._routes: dict[str, list[tuple[Subscription, Feature]]] = defaultdict(list)
        for feature in self._features:
            for subscription in feature.subscriptions:
                self._routes[subscription.connection].append((subscription, feature))
        self._systemd = Systemd()
        self._poison = PoisonMessages()
        self._is_stopping = self._wants_reload = False
        self._retry_seconds = _MIN_RETRY_SECONDS
        self._online_since = math.inf
        self._next_poll = 0.0
        self._announced_models = ""
        self._last_failure = ""

    def stop(self) -> None:
        self._is_stopping = True

    def reload(self) -> None:
        self._wants_reload = True

    def run(self) -> None:
        """Raises `ConfigError` if the broker lacks something that the settings need."""
        for feature in self._features:
            feature.start()
        # Ready without a broker: systemd must not give up on an agent that started first.
        self._systemd.notify("READY=1")
        while not self._is_stopping:
            try:
                self._run_session()
            except BrokerError as error:
                self._back_off(error)
        log.info("stopped")

    def _run_session(self) -> None:
        with ExitStack() as cleanup:
            cleanup.callback(self.online.clear)
            session = self._connect(cleanup)
            while not self._is_stopping:
                self._step(session)
                if self.online.is_set():
                    self._poll(session.publisher)
                elif session.is_subscribed:
                    self._go_online(session.publisher)
            self._shut_down(session)

    def _connect(self, cleanup: ExitStack) -> Session:
        client_id = self._client_id
        subscriptions = [each for feature in self._features for each in feature.subscriptions]
        probed = probe(self._broker, client_id + PUBLISHER, subscriptions)
        if probed.echoes[self.topics.request] is Echo.UNKNOWN:
            log.warning("a test message on %s was lost; run `edgesent doctor`", self.topics.request)
        broker = replace(self._broker, protocol=probed.protocol)

        will = Message(self.topics.status, OFFLINE)
        output = connect_with_will(broker, client_id + PUBLISHER, will, probed.capabilities)
        cleanup.callback(output.abort)
        output.subscribe({each.topic_filter: 0 for each, _ in self._routes[PUBLISHER]})
        publisher = Publisher(output, self._poison)
        cleanup.callback(publisher.record_disconnect)

        def open_connection(suffix: str, keep_session: bool) -> Connection:
            self._systemd.feed_watchdog()
            limit = broker.keepalive if keep_session else _MAX_POOL_KEEPALIVE
            target = replace(broker, keepalive=min(broker.keepalive, limit))
            return connect(target, Identity(client_id + suffix, keep_session))

        subscribers = []
        for suffix, routes in self._routes.items():
            if suffix != PUBLISHER:
                subscribers.append(Subscriber(routes, partial(open_connection, suffix)))
                cleanup.callback(subscribers[-1].abort)
        granted = subscribers[0].connection.capabilities.session_expiry
        self._health.record_connection(replace(output.capabilities, session_expiry=granted))
        return Session(publisher, subscribers, self._models, self._health)

    def _step(self, session: Session) -> None:
        session.step(_POLL_SECONDS)
        for message in session.publisher.connection.take_messages():
            find_feature(self._routes[PUBLISHER], message.topic).handle(message)
        self._systemd.feed_watchdog()

    def _go_online(self, publisher: Publisher) -> None:
        self._announce(publisher)
        publisher.announce(Message(self.topics.status, ONLINE, retain=True))
        publisher.connection.flush()
        self.online.set()
        self._online_since, self._last_failure = time.monotonic(), ""
        for limitation in self._health.capabilities.limitations():
            log.warning("%s", limitation)
        status = (
            f"{self._models.id} answers on {self.topics.request} "
            f"at {self._broker} (MQTT {publisher.connection.protocol})"
        )
        log.info("%s", status)
        self._systemd.notify(f"STATUS={status}")

    def _poll(self, publisher: Publisher) -> None:
        if (now := time.monotonic()) < self._next_poll:
            return
        self._next_poll = now + _POLL_SECONDS
        self._reload_if_asked()
        if self._models.id != self._announced_models:
            self._announce(publisher)
        _publish(publisher, (message for each in self._features for message in each.poll()))

    def _announce(self, publisher: Publisher) -> None:
        """Done on every connection too, because a broker may forget retained messages."""
        self._announced_models = self._models.id
        _publish(publisher, (message for each in self._features for message in each.announce()))

    def _shut_down(self, session: Session) -> None:
        self._systemd.notify("STOPPING=1")
        deadline = time.monotonic() + _MAX_STOPPING_SECONDS

        def drain() -> None:
            while not session.is_idle and time.monotonic() < deadline:
                self._step(session)

        session.stop_receiving()
        drain()
        offline = Message(self.topics.status, OFFLINE, retain=True)
        _publish(session.publisher, [*self._health.announce(), offline])
        drain()
        session.close()

    def _reload_if_asked(self) -> None:
        if self._wants_reload:
            self._wants_reload = False
            self._models.reload()

    def _back_off(self, error: BrokerError) -> None:
        """Exponential backoff with jitter."""
        if str(error) != self._last_failure:  # a long outage should not fill the log
            self._last_failure = str(error)
            log.warning("%s; trying again", error)
            self._systemd.notify(f"STATUS={error}")
        if self._health.name_is_taken:
            self._retry_seconds = _MAX_RETRY_SECONDS
        elif time.monotonic() - self._online_since > _STABLE_SECONDS:
            self._retry_seconds = _MIN_RETRY_SECONDS
        self._online_since, self._health.name_is_taken = math.inf, False
        deadline = time.monotonic() + self._retry_seconds * random.uniform(0.5, 1)
        self._retry_seconds = min(2 * self._retry_seconds, _MAX_RETRY_SECONDS)
        while not self._is_stopping and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, _POLL_SECONDS))
            self._systemd.feed_watchdog()
            self._reload_if_asked()


def _publish(publisher: Publisher, messages: Iterable[Message]) -> None:
    for message in messages:
        publisher.announce(message)
