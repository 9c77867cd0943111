"""The agent's one thread: connect, answer, report, and connect again."""

import logging
import math
import random
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack

from edgesent.agent import home_assistant
from edgesent.agent.health import Health
from edgesent.agent.intake import Intake
from edgesent.agent.links import outlet_identity, plan_links
from edgesent.agent.outlet import Outlet
from edgesent.agent.scorer import Scorer
from edgesent.agent.session import Session
from edgesent.agent.suspects import Suspects
from edgesent.agent.systemd import Systemd
from edgesent.config import AgentConfig
from edgesent.errors import BrokerError
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import OFFLINE, ONLINE, Topics
from edgesent.mqtt.transport import connect

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.2
_FIRST_RETRY_SECONDS, _MAX_RETRY_SECONDS = 0.25, 15.0
_MIN_SECONDS_BETWEEN_REPORTS = 1.0
_STABLE_SECONDS = 2.0
_STOPPING_SECONDS = 30.0


class Agent:
    """`stop` and `reload` are safe from a signal handler or another thread."""

    def __init__(self, config: AgentConfig, load: Callable[[], Scorer]) -> None:
        self.topics = Topics.of(config.name)
        self.online = threading.Event()
        self._config = config
        self._broker = Broker.of(config)
        self._links = plan_links(config, self.topics)
        self._load = load
        self._scorer = load()
        self._health = Health(config.pool)
        self._systemd = Systemd()
        self._suspects = Suspects()
        self._stopping = self._reloading = False
        self._retry_seconds = _FIRST_RETRY_SECONDS
        self._last_report = 0.0
        self._needs_introducing = False
        self._online_since = math.inf
        self._has_namesake = False
        self._last_trouble = ""

    def stop(self) -> None:
        self._stopping = True

    def reload(self) -> None:
        self._reloading = True

    def run(self) -> None:
        # Ready without a broker: systemd must not give up on an agent that started first.
        self._systemd.notify("READY=1")
        while not self._stopping:
            try:
                self._run_session()
            except BrokerError as error:
                self._back_off(error)
        log.info("stopped")

    def _run_session(self) -> None:
        with ExitStack() as cleanup:
            cleanup.callback(self.online.clear)
            session = self._connect(cleanup)
            while not self._stopping:
                self._take_turn(session)
                if self.online.is_set():
                    self._keep_house(session.outlet)
                elif session.is_subscribed:
                    self._come_online(session.outlet)
            self._finish(session)

    def _connect(self, cleanup: ExitStack) -> Session:
        first = connect(self._broker, outlet_identity(self.topics))
        cleanup.callback(first.abandon)
        outlet = Outlet(first, self._suspects)
        cleanup.callback(outlet.note_loss)
        first.subscribe({self.topics.health: 0})
        if self._config.home_assistant:
            first.subscribe({home_assistant.BIRTH_TOPIC: 0})
        intakes = {}
        for link in self._links:
            self._systemd.feed_watchdog()
            connection = connect(self._broker, link.identity, first.protocol)
            cleanup.callback(connection.abandon)
            intakes[link.identity.client_id] = Intake(link, connection)
        self._health.counts["connections"] += 1
        return Session(outlet, intakes, self._health)

    def _take_turn(self, session: Session) -> None:
        session.take_turn(self._scorer, _TICK_SECONDS)
        for notice in session.outlet.connection.take_messages():
            self._heed(notice)
        self._systemd.feed_watchdog()

    def _keep_house(self, outlet: Outlet) -> None:
        self._reload_if_asked()
        waited = time.monotonic() - self._last_report
        if self._needs_introducing and waited >= _MIN_SECONDS_BETWEEN_REPORTS:
            self._introduce(outlet)
        elif waited >= self._config.health_interval:
            self._report(outlet)

    def _finish(self, session: Session) -> None:
        self._systemd.notify("STOPPING=1")
        deadline = time.monotonic() + _STOPPING_SECONDS

        def drain() -> None:
            while not session.is_idle and time.monotonic() < deadline:
                self._take_turn(session)

        session.stop_taking()
        drain()
        self._report(session.outlet)
        session.outlet.announce(Message(self.topics.status, OFFLINE, retain=True))
        drain()
        session.close()

    def _come_online(self, outlet: Outlet) -> None:
        self._introduce(outlet)
        outlet.announce(Message(self.topics.status, ONLINE, retain=True))
        outlet.connection.flush()
        self.online.set()
        self._online_since = time.monotonic()
        self._last_trouble = ""
        news = (
            f"{self._scorer.model_id} answers on {self.topics.request} "
            f"at {self._broker} (MQTT {outlet.connection.protocol})"
        )
        log.info("%s", news)
        self._systemd.notify(f"STATUS={news}")

    def _introduce(self, outlet: Outlet) -> None:
        """On every connection, since a broker may forget what was retained."""
        self._needs_introducing = False
        self._report(outlet)
        if self._config.home_assistant:
            outlet.announce(home_assistant.discovery(self.topics, self._scorer.model_id))

    def _report(self, outlet: Outlet) -> None:
        self._last_report = time.monotonic()
        report = self._health.report(self._scorer.model_id)
        outlet.announce(Message(self.topics.health, report, retain=True))

    def _heed(self, notice: Message) -> None:
        if notice.topic == home_assistant.BIRTH_TOPIC and notice.payload == ONLINE:
            self._needs_introducing = True
        elif notice.topic == self.topics.health and self._health.shows_a_namesake(notice.payload):
            log.error(
                f"another agent is also named {self.topics.name!r}, and each throws the other "
                "off the broker; give each a --name of its own"
            )
            self._has_namesake = True

    def _reload_if_asked(self) -> None:
        if not self._reloading:
            return
        self._reloading = False
        try:
            self._scorer = self._load()
        except Exception as error:
            log.error("%s goes on serving: %s", self._scorer.model_id, error)
        else:
            log.info("now serving %s", self._scorer.model_id)
            self._needs_introducing = True

    def _back_off(self, error: BrokerError) -> None:
        # Said once, not at each try: a long outage should not fill the log.
        if str(error) != self._last_trouble:
            self._last_trouble = str(error)
            log.warning("%s; trying again", error)
            self._systemd.notify(f"STATUS={error}")
        if self._has_namesake:
            self._retry_seconds = _MAX_RETRY_SECONDS
        elif time.monotonic() - self._online_since > _STABLE_SECONDS:
            self._retry_seconds = _FIRST_RETRY_SECONDS
        self._online_since, self._has_namesake = math.inf, False
        deadline = time.monotonic() + self._retry_seconds * random.uniform(0.5, 1)
        self._retry_seconds = min(2 * self._retry_seconds, _MAX_RETRY_SECONDS)
        while not self._stopping and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, _TICK_SECONDS))
            self._systemd.feed_watchdog()
            self._reload_if_asked()
