"""The arguments of `fleet` and `hub`."""

import argparse
from pathlib import Path

from edgesent.config import CallerConfig
from edgesent_cli.arguments.common import (
    AddCommand,
    add_fleet,
    add_json,
    add_out,
    add_settings,
    positive_seconds,
)


def add_commands(command: AddCommand) -> None:
    fleet = command("fleet", "make a fleet of devices, and send it new models")
    actions = fleet.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, summary: str) -> argparse.ArgumentParser:
        parser = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name != "init":
            add_fleet(parser, required=True)
        return parser

    init = action("init", "make a private folder of keys and settings")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument(
        "--address", metavar="HOST[:PORT]", help="where the hub will be (default: DIR-hub.local)"
    )
    add_settings(
        init,
        CallerConfig,
        broker="a broker that you already have; without it, the fleet will have a hub",
        name=argparse.SUPPRESS,
    )

    push = action("push", "send signed models to the devices, and wait until they serve them")
    push.add_argument("models", nargs="+", metavar="MODEL", help="a file, or a shipped model")
    rollback = action("rollback", "withdraw the last push")
    for parser in (push, rollback):
        parser.add_argument(
            "--name", action="extend", nargs="+", default=[], help="only on these devices"
        )
        parser.add_argument(
            "--timeout",
            type=positive_seconds,
            default=120.0,
            metavar="SECONDS",
            help="how long to wait for the devices that are online (default: %(default)s)",
        )
        add_json(parser)

    issue = action("issue", "make a credential for a program that may ask, and not update")
    issue.add_argument("name", metavar="NAME")
    issue.add_argument(
        "--device", action="store_true", help="make it for an agent that you install yourself"
    )
    add_out(issue, "a new folder for the credential and its settings", "DIR")

    revoke = action("revoke", "shut a lost device or a caller out")
    revoke.add_argument(
        "names", nargs="*", metavar="NAME", help="with none, join this folder's list and the hub's"
    )

    add_json(action("list", "list the devices and callers, and those that are revoked"))

    broker = action("broker", "write the hub's Mosquitto configuration, for any Linux machine")
    add_out(broker, "a new folder, to run with `edgesent hub`", "DIR")

    hub = command("hub", "run Mosquitto for a fleet, and put revocations into force")
    hub.add_argument("folder", type=Path, metavar="DIR", help="from `edgesent fleet broker`")
    hub.add_argument("--state-dir", type=Path, metavar="DIR", help="work here, and not in DIR")
