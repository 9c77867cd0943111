"""The arguments of `flash`."""

from edgesent.config import AgentConfig
from edgesent_cli.arguments.common import AddCommand, add_fleet, add_out, add_settings


def add_commands(command: AddCommand) -> None:
    flash = command("flash", "prepare a Raspberry Pi's card, so that it boots into an agent")
    flash.add_argument(
        "target", nargs="?", metavar="TARGET", help="a mounted boot partition, .img or .img.xz"
    )
    add_out(flash, "the new .img; with no TARGET, a folder to copy to a Pi", "PATH", False)
    flash.add_argument("--dry-run", action="store_true", help="show the plan, and change nothing")
    flash.add_argument(
        "--broker-on-pi", action="store_true", help="allow localhost: you run a broker on the Pi"
    )
    add_fleet(flash)
    flash.add_argument(
        "--hub", action="store_true", help="this card also runs the fleet's broker and console"
    )
    add_settings(flash, AgentConfig)
