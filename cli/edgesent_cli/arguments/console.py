"""The arguments of `console` and `digest`."""

import argparse
from ipaddress import ip_address
from pathlib import Path

from edgesent.config import CallerConfig
from edgesent_cli.arguments.common import (
    AddCommand,
    add_fleet,
    add_out,
    add_reading,
    add_settings,
    positive_int,
)
from edgesent_console.settings import PASSWORD_VARIABLE, Settings

_MAX_PORT = 65_535


def add_commands(command: AddCommand) -> None:
    _add_console(command("console", "collect comments and see what people say, in a browser"))

    digest = command("digest", "write the overview of a scored file as one page")
    digest.add_argument("scored", type=Path, metavar="SCORED", help="from `predict --parts --out`")
    add_out(digest, "the HTML file to write", "PAGE")
    digest.add_argument("--by", metavar="COLUMN", help="compare its values, such as branches")
    digest.add_argument(
        "--days", type=positive_int, help="only the file's last days, against those before"
    )
    digest.add_argument("--date-column", metavar="NAME", help="its name, its number, or none")
    digest.add_argument("--date-order", choices=("dmy", "mdy"), help="day or month first")
    add_reading(digest, labelled=False)


def add_port(parser: argparse.ArgumentParser, default: int | None) -> None:
    about = f"default: {default or 'any free one'}"
    parser.add_argument("--port", type=_port, default=default, help=f"the console's ({about})")


def _add_console(console: argparse.ArgumentParser) -> None:
    add = console.add_argument
    add("--db", type=Path, required=True, metavar="FILE", help="the comments; made if missing")
    add("--console-password-file", type=Path, metavar="FILE", help=f"or set {PASSWORD_VARIABLE}")
    add("--host", default=Settings.host, help="0.0.0.0 for the network (default: %(default)s)")
    add_port(console, Settings.port)
    add("--https-cert", type=Path, metavar="FILE", help="serve HTTPS too, with this certificate")
    add("--https-key", type=Path, metavar="FILE", help="its key, if that is a separate file")
    add(
        "--https-port",
        type=_port,
        default=Settings.https_port,
        metavar="PORT",
        help="default: %(default)s",
    )
    add("--url", help="the address that visitors use, for QR codes")
    add("--proxy", type=ip_address, metavar="ADDRESS", help="that of your HTTPS reverse proxy")
    add(
        "--rate-limit",
        type=positive_int,
        default=Settings.rate_limit,
        metavar="N",
        help="comments an hour from one address (default: %(default)s)",
    )
    add(
        "--max-size",
        type=positive_int,
        default=Settings.max_size,
        metavar="MB",
        help="of the database (default: %(default)s)",
    )
    add("--listen", action="extend", nargs="+", metavar="FILTER", help="also keep their texts")
    add("--field", metavar="PATH", help="where those topics' JSON holds the text, such as a.b")
    add_fleet(console)
    add_settings(console, CallerConfig, name="the agent or pool that labels the comments")


def _port(text: str) -> int:
    if (port := positive_int(text)) > _MAX_PORT:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 1 to {_MAX_PORT}")
    return port
