"""The agent: stays connected, and answers requests until it is told to stop."""

import logging
import random
import threading
import time

from edgesent import wire
from edgesent.broker import Broker
from edgesent.classifier import Classifier
from edgesent.errors import BrokerError
from edgesent.responder import Responder
from edgesent.transport import Connection, Message, connect

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.2
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.25, 15.0


class Agent:
    def __init__(self, classifier: Classifier, broker: Broker, name: str | None = None) -> None:
        self.topics = wire.Topics.of(name)
        self.online = threading.Event()
        self._classifier = classifier
        self._broker = broker
        self._responder = Responder(classifier, self.topics)
        self._stopping = False

    def stop(self) -> None:
        """Safe from a signal handler or another thread."""
        self._stopping = True

    def run(self) -> None:
        retry = _FIRST_RETRY_SECONDS
        will = self._status(wire.OFFLINE)
        while not self._stopping:
            started = time.monotonic()
            try:
                self._serve(connect(self._broker, f"edgesent-{self.topics.name}", will))
            except BrokerError as error:
                self.online.clear()
                if time.monotonic() - started > _LONGEST_RETRY_SECONDS:
                    retry = _FIRST_RETRY_SECONDS
                log.warning("%s; trying again", error)
                self._pause(random.uniform(retry / 2, retry))
                retry = min(2 * retry, _LONGEST_RETRY_SECONDS)

    def _serve(self, connection: Connection) -> None:
        connection.subscribe(self.topics.request)
        connection.publish(self._status(wire.ONLINE))
        self.online.set()
        log.info(
            f"{self._classifier.model_id} answers on {self.topics.request} "
            f"at {self._broker} (MQTT {connection.protocol})"
        )
        while not self._stopping:
            # A retained request is an old one, which the broker replays at every subscription.
            if live := [m for m in connection.receive(_TICK_SECONDS) if not m.retain]:
                for reply in self._responder.answer(live):
                    connection.publish(reply)
        connection.publish(self._status(wire.OFFLINE))
        connection.close()

    def _status(self, status: bytes) -> Message:
        return Message(self.topics.status, status, retain=True)

    def _pause(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self._stopping and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, _TICK_SECONDS))
