"""What is wrong on this machine, and what to do about it."""

import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Literal, NamedTuple

from edgesent.agent.links import plan_links
from edgesent.config import AgentConfig
from edgesent.errors import EdgesentError
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.client import caller_identity
from edgesent.mqtt.topics import Topics
from edgesent.mqtt.transport import connect

_WRITTEN = datetime(2027, 1, 1, tzinfo=UTC)
_TIME_SYNC = Path("/run/systemd/timesync")


class Finding(NamedTuple):
    subject: str
    state: Literal["ok", "note", "FAIL"]
    words: str


def examine(
    load_config: Callable[[], AgentConfig | None], model: str | None, offline: bool
) -> Iterator[Finding]:
    """`model` counts if there are no settings to name one."""
    config = cache(load_config)
    yield (runtime := _check("runtime", _runtime))
    settings = _check("settings", lambda: _settings(config()))
    known = config() if settings.state == "ok" else None
    if runtime.state == "ok":
        yield _check("model", lambda: _model(known.model if known else model or "en"))
    yield settings
    yield _clock(datetime.now(UTC), bool(known and known.slow_clock))
    if known and not offline:
        yield _check("broker", lambda: _broker(known))


def _check(subject: str, check: Callable[[], str | None]) -> Finding:
    try:
        if words := check():
            return Finding(subject, "ok", words)
    except EdgesentError as error:
        return Finding(subject, "FAIL", str(error))
    return Finding(subject, "note", "none; give --broker or --config to check them and the broker")


def _runtime() -> str:
    python = f"Python {platform.python_version()} on {platform.machine()}"
    try:
        module = import_module("edgesent.runtime").Interpreter.__module__.partition(".")[0]
    except (ImportError, OSError) as error:
        cure = "ai-edge-litert" if sys.maxsize > 2**32 else "tflite-runtime 'numpy<2'"
        raise EdgesentError(f"{python} cannot load it ({error}); pip install {cure}") from None
    return f"{module} {metadata.version(module)}, {python}"


def _model(model: str) -> str:
    from edgesent.classifier import Classifier

    return f"{Classifier.load(model).model_id} gives the scores that it was verified with"


def _settings(config: AgentConfig | None) -> str | None:
    if config is None:
        return None
    import_module("edgesent.agent.loop")  # all that `serve` will need
    topics = Topics.of(config.name)
    plan_links(config, topics)
    return f"it will answer on {topics.request} at {Broker.of(config)}"


def _clock(now: datetime, is_forgiven: bool) -> Finding:
    shown = f"{now:%Y-%m-%d %H:%M} UTC"
    if now < _WRITTEN:
        fault = "is in the past"
    elif _TIME_SYNC.is_dir() and not (_TIME_SYNC / "synchronized").exists():
        fault = "has not been set by a time server"
    else:
        return Finding("clock", "ok", shown)
    cure = "slow_clock lets TLS work" if is_forgiven else "give it a time server, or set slow_clock"
    return Finding("clock", "note", f"{shown} {fault}; {cure}")


def _broker(config: AgentConfig) -> str:
    """As a caller, since the agent's own id would throw it off the broker."""
    broker = Broker.of(config)
    with closing(connect(broker, caller_identity())) as connection:
        return f"{broker} lets us in, over MQTT {connection.protocol}"
