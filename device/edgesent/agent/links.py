"""Kept until `flash` calls `check_settings`."""

from edgesent.agent.features import check_settings
from edgesent.config import AgentConfig
from edgesent.mqtt.topics import Topics


def plan_links(config: AgentConfig, topics: Topics) -> None:
    check_settings(config)
