"""Every command's arguments. Each command's code is the module of its name in `commands`."""

import argparse

from edgesent import __version__
from edgesent_cli.arguments import (
    agent,
    bench,
    classifying,
    console,
    ensemble,
    flash,
    fleet,
    training,
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="edgesent", description="Private, offline text sentiment for small computers."
    )
    parser.add_argument("--version", action="version", version=f"edgesent {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        # With abbreviations, --password would be taken as --password-file.
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    for group in (classifying, agent, console, flash, fleet, training, bench, ensemble):
        group.add_commands(command)
    return parser
