"""What an agent does. To add a feature, subclass `Feature` and list it in `make_features`."""

from edgesent.agent.feature import Feature
from edgesent.agent.features.home_assistant import HomeAssistant
from edgesent.agent.features.listening import Listening
from edgesent.agent.features.requests import Requests
from edgesent.agent.models import ModelSet
from edgesent.config import AgentConfig
from edgesent.mqtt.broker import Broker


def make_features(config: AgentConfig, models: ModelSet) -> list[Feature]:
    """Those that the settings turn on. Each checks its own settings. The loop adds `Health`."""
    features: list[Feature] = [Requests(config)]
    if config.listen or config.field or config.keep:
        features.append(Listening(config))
    if config.home_assistant:
        features.append(HomeAssistant(config, models))
    if config.update_key or config.state_dir:
        from edgesent.agent.features.updates import Updates  # PyNaCl costs memory

        features.append(Updates(config, models))
    return features


def check_settings(config: AgentConfig) -> None:
    """Raise the `ConfigError` that an agent would raise at its start."""
    Broker.of(config)
    make_features(config, ModelSet())
