"""Taking signed models from the broker, while the agent goes on answering."""

import logging
import math
import time
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from edgesent.agent.feature import PUBLISHER, Feature, Subscription
from edgesent.agent.models import ModelSet
from edgesent.classifier import Classifier
from edgesent.config import AgentConfig
from edgesent.errors import ConfigError, UpdateError
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import PUSHES, Topics
from edgesent.updates.receiver import Receiver
from edgesent.updates.selection import Selection

log = logging.getLogger(__name__)

_MIN_RETRY_SECONDS, _MAX_RETRY_SECONDS = 2.0, 900.0


class Updates(Feature):
    def __init__(self, config: AgentConfig, models: ModelSet) -> None:
        self._receiver, self._models = Receiver(config), models
        # Other fleets' pushes come too, so that `status` can say why they have no effect.
        topics = f"{PUSHES}/+", Topics.of(config.name).push
        self.subscriptions = [Subscription(topic, PUBLISHER) for topic in topics]
        self._own_topics = f"{PUSHES}/{self._receiver.key.id}", topics[1]
        self._selection = Selection()
        self._refusal: str | None = None
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[Selection] | None = None
        self._accepted = self._begun = self._finished = 0
        """Counts of manifests."""
        self._retry_at, self._retry_seconds = math.inf, _MIN_RETRY_SECONDS

    def start(self) -> None:
        if not isinstance(self._models.current, Classifier):
            raise ConfigError(f"no push can replace {self._models.id}; leave out --update-key")
        selection = self._receiver.restore()
        if selection.failures:  # An update was cut short, or a stored model is damaged.
            log.warning("a pushed model is missing or does not load; fetching it again")
            self._accepted += 1
        self._serve(Selection(selection.models))

    def handle(self, message: Message) -> None:
        is_foreign = message.topic not in self._own_topics
        if is_foreign and message.retain and self._receiver.sequence:
            return  # It was left on the broker, and this device's own pushes arrive.
        try:
            if message.payload and self._receiver.accept(message.payload):
                self._accepted += 1
                self._refusal, self._retry_seconds = None, _MIN_RETRY_SECONDS
        except UpdateError as error:
            if str(error) != self._refusal:
                log.error("refused: %s", error)
            self._refusal = str(error)

    def poll(self) -> Iterable[Message]:
        if self._job and self._job.done():
            self._serve(self._job.result())
            self._job, self._finished = None, self._begun
        if not self._job and (self._accepted > self._begun or time.monotonic() > self._retry_at):
            self._begun = self._accepted
            self._job = self._worker.submit(self._receiver.install, self._selection.models)
        return ()

    def health(self) -> dict[str, object]:
        is_behind = self._accepted > self._finished
        failures = [] if is_behind else self._selection.failures
        is_updating = is_behind or self._selection.is_interrupted
        report = {
            "key": self._receiver.key.id,
            "sequence": self._receiver.sequence,
            "state": "updating" if is_updating else "failed" if failures else "current",
            "refused": "; ".join(filter(None, [*failures, self._refusal])) or None,
        }
        return {"update": report}

    def _serve(self, selection: Selection) -> None:
        if selection.models != self._selection.models:
            self._models.override(list(selection.models.values()))
            log.info("now serving %s", self._models.id)
        for failure in set(selection.failures) - set(self._selection.failures):
            log.error("%s", failure)
        self._selection, self._retry_at = selection, math.inf
        if selection.failures:
            self._retry_at = time.monotonic() + self._retry_seconds
            self._retry_seconds = min(2 * self._retry_seconds, _MAX_RETRY_SECONDS)
