"""Connection settings from the command line, where `--fleet` stands for several."""

from argparse import Namespace
from collections.abc import Mapping

from edgesent.config import AgentConfig, load_config


def load_settings(
    arguments: Namespace, of_fleet: Mapping[str, object] | None = None
) -> AgentConfig:
    """A flag overrides the fleet's settings, which override variables and `--config`."""
    if of_fleet is None and arguments.fleet:
        from edgesent_flash.fleet.folder import Fleet

        of_fleet = Fleet(arguments.fleet).connection()
    flags = {name: value for name, value in vars(arguments).items() if value is not None}
    return load_config({**(of_fleet or {}), **flags}, arguments.config)
