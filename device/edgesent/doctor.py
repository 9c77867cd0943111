"""What is wrong on this machine, and what to do about it."""

import platform
import sys
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from edgesent.config import AgentConfig
from edgesent.errors import EdgesentError
from edgesent.machine import RELEASE_DATE
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.topics import Topics

if TYPE_CHECKING:
    from edgesent.agent.models import ModelSet

_TIME_SYNC = Path("/run/systemd/timesync")


class Finding(NamedTuple):
    subject: str
    state: Literal["ok", "note", "FAIL"]
    message: str


def examine(
    load_config: Callable[[], AgentConfig | None], model: Sequence[str] | None, offline: bool
) -> Iterator[Finding]:
    """`model` is used if there are no settings to name one."""
    config, models = cache(load_config), cache(_models)
    yield (runtime := _check("runtime", _runtime))
    if runtime.state != "ok":
        return
    settings = _check("settings", lambda: _settings(config()))
    known = config() if settings.state == "ok" else None
    name = known.model if known else tuple(model or ())
    loaded = _check("model", lambda: f"{models(name).id} gives the scores it was verified with")
    yield from (loaded, settings, _clock(datetime.now(UTC), bool(known and known.slow_clock)))
    if known and known.update_key:
        yield from _updates(known)
    if known and not offline:
        yield from _broker(known, models(name if loaded.state == "ok" else ("en",)))


def _check(subject: str, check: Callable[[], str | None]) -> Finding:
    try:
        if message := check():
            return Finding(subject, "ok", message)
    except EdgesentError as error:
        return Finding(subject, "FAIL", str(error))
    return Finding(subject, "note", "none; give --broker or --config to check them and the broker")


def _runtime() -> str:
    python = f"Python {platform.python_version()} on {platform.machine()}"
    try:
        module = import_module("edgesent.runtime").Interpreter.__module__.partition(".")[0]
    except (ImportError, OSError) as error:
        advice = "ai-edge-litert" if sys.maxsize > 2**32 else "tflite-runtime 'numpy<2'"
        raise EdgesentError(f"{python} cannot load it ({error}); pip install {advice}") from None
    return f"{module} {metadata.version(module)}, {python}"


def _models(names: tuple[str, ...]) -> "ModelSet":
    from edgesent.agent.models import ModelSet
    from edgesent.classifier import Classifier

    return ModelSet(lambda: Classifier.load(*names))


def _settings(config: AgentConfig | None) -> str | None:
    if config is None:
        return None
    from edgesent.agent.loop import Agent

    Agent(config)
    return f"it will answer on {Topics.of(config.name).request} at {Broker.of(config)}"


def _updates(config: AgentConfig) -> Iterator[Finding]:
    from edgesent.updates.manifest import explain
    from edgesent.updates.receiver import Receiver

    receiver = Receiver(config)
    try:
        selection = receiver.restore()
    except EdgesentError as error:
        yield Finding("updates", "FAIL", str(error))
        return
    lines = explain(receiver.pushed, receiver.selector.flashed)
    for line in lines or [f"it accepts pushes with the key {receiver.key.id}, and has none yet"]:
        yield Finding("updates", "ok", line)
    for failure in selection.failures:
        yield Finding("updates", "note", failure)


def _clock(now: datetime, slow_clock: bool) -> Finding:
    shown = f"{now:%Y-%m-%d %H:%M} UTC"
    if now < RELEASE_DATE:
        fault = "is in the past"
    elif _TIME_SYNC.is_dir() and not (_TIME_SYNC / "synchronized").exists():
        fault = "has not been set by a time server"
    else:
        return Finding("clock", "ok", shown)
    advice = "slow_clock lets TLS work" if slow_clock else "use a time server, or set slow_clock"
    return Finding("clock", "note", f"{shown} {fault}; {advice}")


def _broker(config: AgentConfig, models: "ModelSet") -> list[Finding]:
    from edgesent.agent.broker_check import BrokerCheck

    try:
        summary, notes = BrokerCheck(config, models).run()
    except EdgesentError as error:
        return [Finding("broker", "FAIL", str(error))]
    return [Finding("broker", "ok", summary), *(Finding("broker", "note", n) for n in notes)]
