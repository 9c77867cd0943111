import time
from argparse import Namespace
from contextlib import suppress
from dataclasses import fields

from edgesent.agent.systemd import Systemd
from edgesent_cli.settings import load_settings
from edgesent_console.service import Console
from edgesent_console.settings import Settings, read_password
from edgesent_console.web.server import serving


def run(arguments: Namespace) -> None:
    names = {setting.name for setting in fields(Settings)}
    given = {name: value for name, value in vars(arguments).items() if name in names}
    settings = Settings(password=read_password(arguments.console_password_file), **given)
    with Console(settings, load_settings(arguments)) as console:
        serve_until_stopped(console)


def serve_until_stopped(console: Console, *notes: str) -> None:
    with suppress(KeyboardInterrupt), serving(console):
        owners, visitors = console.settings.addresses()
        print(f"the console is at {owners}/ and the visitors' form at {visitors}/feedback")
        print(
            f"comments are deleted after {console.store.keep_days:,} days",
            *notes,
            sep="\n",
            flush=True,
        )
        Systemd().notify("READY=1")
        while True:
            time.sleep(60)
