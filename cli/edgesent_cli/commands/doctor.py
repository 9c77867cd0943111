import os
from argparse import Namespace
from pathlib import Path

from edgesent.config import AgentConfig, load_config
from edgesent.doctor import examine
from edgesent_cli.console import native_chatter_muted, printable
from edgesent_flash.install import CONFIG, CURRENT

_FLASHED = Path("/", CURRENT, CONFIG)


def run(arguments: Namespace) -> int:
    def config() -> AgentConfig | None:
        variables = os.environ.keys() & {"EDGESENT_BROKER", "EDGESENT_CONFIG"}
        if arguments.broker or arguments.config or variables:
            return load_config(vars(arguments), arguments.config)
        return load_config(vars(arguments), _FLASHED) if _FLASHED.exists() else None

    with native_chatter_muted():
        findings = list(examine(config, arguments.model, arguments.offline))
    for subject, state, words in findings:
        print(f"{state:<6}{subject:<10}{printable(words)}")
    return any(finding.state == "FAIL" for finding in findings)
