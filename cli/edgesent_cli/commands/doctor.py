import os
from argparse import Namespace
from pathlib import Path

from edgesent.config import AgentConfig, load_config
from edgesent.doctor import examine
from edgesent.errors import ConfigError
from edgesent_cli.console import mute_native_stderr, printable
from edgesent_flash.install import CONFIG, CURRENT, SECRETS

_FLASHED = Path("/", CURRENT, CONFIG)


def run(arguments: Namespace) -> int:
    def config() -> AgentConfig | None:
        variables = os.environ.keys() & {"EDGESENT_BROKER", "EDGESENT_CONFIG"}
        if arguments.broker or arguments.config or variables:
            return load_config(vars(arguments), arguments.config)
        if not _FLASHED.exists():
            return None
        if (secrets := _FLASHED.with_name(SECRETS)).exists() and not os.access(secrets, os.R_OK):
            raise ConfigError("only root can read this device's credentials; run it with sudo")
        return load_config(vars(arguments), _FLASHED)

    with mute_native_stderr():
        if arguments.fleet:
            from edgesent_flash.fleet.checking import examine_fleet

            findings = list(examine_fleet(arguments.fleet, arguments.name, arguments.offline))
        else:
            findings = list(examine(config, arguments.model, arguments.offline))
    for subject, state, message in findings:
        print(f"{state:<6}{subject:<10}{printable(message)}")
    return any(finding.state == "FAIL" for finding in findings)
