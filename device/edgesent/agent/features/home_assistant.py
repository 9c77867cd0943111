"""The agent as a device in Home Assistant, by MQTT discovery."""

import hashlib
import re
import time
from collections.abc import Iterable
from typing import Any

import orjson

from edgesent import __version__
from edgesent.agent.feature import PUBLISHER, Feature, Subscription
from edgesent.agent.models import ModelSet
from edgesent.agent.pending import PendingRequest
from edgesent.config import AgentConfig
from edgesent.errors import RequestError
from edgesent.mqtt import wire
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import ONLINE, Topics

_BIRTH_TOPIC = "homeassistant/status"
_MAX_TEXT_LENGTH = 255  # Home Assistant's limit on a state
_MIN_SECONDS_BETWEEN_DISCOVERIES = 1.0


class HomeAssistant(Feature):
    def __init__(self, config: AgentConfig, models: ModelSet) -> None:
        self._topics, self._models = Topics.of(config.name), models
        self._has_restarted, self._last_discovery = False, 0.0
        self.subscriptions = [Subscription(self._topics.ask), Subscription(_BIRTH_TOPIC, PUBLISHER)]

    def handle(self, message: Message) -> PendingRequest | None:
        if message.topic == _BIRTH_TOPIC:
            self._has_restarted |= message.payload == ONLINE
        if message.topic == _BIRTH_TOPIC or message.retain:
            return None
        try:  # What a person typed is text, even if it looks like JSON.
            request = wire.Request(texts=[wire.decode_text(message.payload)])
        except RequestError as error:
            request = wire.Request(error=error.with_traceback(None))
        return PendingRequest(request, self._topics.state, self._topics.state)

    def reply_topics(self, level: str) -> Iterable[str]:
        return [self._topics.state]

    def announce(self) -> Iterable[Message]:
        self._has_restarted, self._last_discovery = False, time.monotonic()
        return [discovery(self._topics, self._models.id)]

    def poll(self) -> Iterable[Message]:
        may_repeat = time.monotonic() > self._last_discovery + _MIN_SECONDS_BETWEEN_DISCOVERIES
        return self.announce() if self._has_restarted and may_repeat else ()


def discovery(topics: Topics, model_id: str) -> Message:
    device_id = _device_id(topics.name)
    components = {
        key: {"unique_id": f"{device_id}_{key}", "name": key.capitalize(), **component}
        for key, component in {**_answers(topics), **_diagnostics(topics)}.items()
    }
    config = {
        "device": {
            "identifiers": [device_id],
            "name": f"edgesent {topics.name}",
            "model": model_id,
            "sw_version": __version__,
        },
        "origin": {"name": "edgesent", "sw_version": __version__},
        "availability_topic": topics.status,
        "components": components,
    }
    topic = f"homeassistant/device/{device_id}/config"
    return Message(topic, orjson.dumps(config), retain=True)


def _device_id(name: str) -> str:
    """Home Assistant allows few characters in an id. The digest keeps similar names apart."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    digest = "" if plain == name else f"_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
    return f"edgesent_{plain}{digest}"


def _answers(topics: Topics) -> dict[str, dict[str, Any]]:
    def from_state(platform: str, expression: str, **more: object) -> dict[str, Any]:
        # An error has no label, and "None" shows as unknown.
        template = f"{{{{ {expression} if 'label' in value_json else None }}}}"
        return {
            "platform": platform,
            "state_topic": topics.state,
            "value_template": template,
        } | more

    return {
        "ask": {"platform": "text", "command_topic": topics.ask, "max": _MAX_TEXT_LENGTH, "qos": 1},
        "label": from_state("sensor", "value_json.label", force_update=True),
        "confidence": from_state(
            "sensor", "(value_json.confidence * 100) | round(1)", unit_of_measurement="%"
        ),
        "uncertain": from_state("binary_sensor", "('ON' if value_json.uncertain else 'OFF')"),
    }


def _diagnostics(topics: Topics) -> dict[str, dict[str, Any]]:
    def from_health(field: str, **more: object) -> dict[str, Any]:
        return {
            "platform": "sensor",
            "entity_category": "diagnostic",
            "state_topic": topics.health,
            "value_template": f"{{{{ value_json.{field} }}}}",
        } | more

    return {
        "model": from_health("model"),
        "requests": from_health("requests", state_class="total_increasing"),
        "errors": from_health("errors", state_class="total_increasing"),
        "latency": from_health("latency_ms.p50", device_class="duration", unit_of_measurement="ms"),
        "memory": from_health("memory_mib", device_class="data_size", unit_of_measurement="MiB"),
        "temperature": from_health(
            "temperature_c", device_class="temperature", unit_of_measurement="°C"
        ),
    }
