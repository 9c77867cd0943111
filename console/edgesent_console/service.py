"""The parts of a running console."""

import shutil
from typing import Self

from edgesent.config import AgentConfig
from edgesent.mqtt.broker import Broker
from edgesent_console.database import Database, StorageError
from edgesent_console.jobs import Job
from edgesent_console.mqtt.collector import Collector
from edgesent_console.mqtt.devices import Devices
from edgesent_console.mqtt.scorer import Scorer
from edgesent_console.retention import Retention
from edgesent_console.settings import Settings
from edgesent_console.store import Store

_STOP_SECONDS = 1


class Console:
    """Its jobs run while it is used as a context manager."""

    def __init__(self, settings: Settings, config: AgentConfig) -> None:
        self.settings, self.config = settings, config
        self.devices = Devices(Broker.of(config))
        self.store = Store(Database(settings.db, settings.max_size))
        self.uploads = settings.db.with_name(f"{settings.db.name}-uploads")
        """Holds a file while it is read. What a kill has left there goes now."""
        shutil.rmtree(self.uploads, ignore_errors=True)
        self.collector = Collector(config, self.store) if config.listen else None
        self.scorer = Scorer(config, self.store, self.devices)
        self._jobs = [
            Job("see the devices", self.devices.watch),
            Job("label comments", self.scorer.score),
            Job("delete old comments", Retention(self.store).sweep),
        ]
        if self.collector:
            self._jobs.append(Job("collect from MQTT", self.collector.collect))

    def __enter__(self) -> Self:
        for job in self._jobs:
            job.start()
        return self

    def __exit__(self, *_: object) -> None:
        for job in self._jobs:
            job.stop()
        for job in self._jobs:
            job.join(_STOP_SECONDS)
        self.store.database.close()

    def problems(self) -> list[str]:
        problems = [job.problem for job in self._jobs if job.problem]
        try:
            self.store.database.check_room()
        except StorageError as error:
            problems.append(f"Cannot store comments: {error}.")
        return problems
