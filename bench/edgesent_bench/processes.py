"""A Mosquitto, agents and a console of our own, on loopback, to start, stop and kill."""

import getpass
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Self
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import psutil

from edgesent.errors import EdgesentError

EDGESENT = [sys.executable, "-m", "edgesent_cli"]
LOOPBACK = "127.0.0.1"
MOSQUITTO_HINT = "`sudo apt install mosquitto mosquitto-clients`, or `brew install mosquitto`"

_TIMEOUT_SECONDS = 120


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def find_program(name: str) -> str | None:
    """Debian puts servers where an ordinary user's PATH does not look."""
    return shutil.which(name) or shutil.which(name, path="/usr/sbin")


class Process:
    def __init__(
        self, command: Sequence[object], log: Path, variables: Mapping[str, str] | None = None
    ) -> None:
        self._command, self._log = [str(part) for part in command], log
        # The user's own settings must not send this agent to another broker's account.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("EDGESENT_")}
        self._variables = inherited | dict(variables or {})
        self.process: subprocess.Popen[bytes]

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self._variables
            )

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(_TIMEOUT_SECONDS)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def freeze(self) -> None:
        psutil.Process(self.process.pid).suspend()

    def unfreeze(self) -> None:
        psutil.Process(self.process.pid).resume()

    def output(self) -> str:
        return self._log.read_text("utf-8", "replace")

    def resident_mib(self) -> float:
        return float(psutil.Process(self.process.pid).memory_info().rss / (1 << 20))

    def wait_for_output(self, words: str, times: int = 1) -> None:
        self._wait(lambda: self.output().count(words) >= times, f"say {words!r}")

    def _wait(self, done: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while True:
            is_over = self.process.poll() is not None or time.monotonic() > deadline
            if done():
                return
            if is_over:
                self.kill()
                raise EdgesentError(f"{self._log.stem} did not {what}: {self.output()[-500:]}")
            time.sleep(0.02)


class Mosquitto(Process):
    """It runs with edgesent's configuration file, unless it is `stock`, and then `settings`."""

    def __init__(
        self, folder: Path, settings: str = "allow_anonymous true", stock: bool = False
    ) -> None:
        program = find_program("mosquitto")
        if program is None:
            raise EdgesentError(f"this needs Mosquitto: {MOSQUITTO_HINT}")
        self.port = free_port()
        self.url = f"mqtt://{LOOPBACK}:{self.port}"
        shipped = (resources.files("edgesent") / "deploy" / "mosquitto.conf").read_text()
        shipped = "" if stock else shipped
        file = folder / "mosquitto.conf"
        file.write_text(
            f"{shipped}\nuser {getpass.getuser()}\npersistence_location {folder}/\n"
            f"listener {self.port} {LOOPBACK}\n{settings}\n"
        )
        super().__init__([program, "-c", file], folder / "mosquitto.log")

    def start(self) -> None:
        super().start()
        self._wait(self._listens, "listen")

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0


class AgentProcess(Process):
    def __init__(
        self,
        folder: Path,
        url: str,
        *options: object,
        name: str = "kiosk",
        variables: Mapping[str, str] | None = None,
    ) -> None:
        serve = [*EDGESENT, "serve", "--broker", url, "--name", name]
        super().__init__([*serve, *options], folder / f"{name}.log", variables)

    def wait_online(self, times: int = 1) -> None:
        self.wait_for_output(" answers on ", times)


class ConsoleProcess(Process):
    def __init__(self, db: Path, url: str, *options: object, name: str = "kiosk") -> None:
        port, self.password = free_port(), secrets.token_hex()
        self.url = f"http://{LOOPBACK}:{port}"
        self._browser = build_opener(HTTPCookieProcessor(), ProxyHandler({}))
        command = [sys.executable, "-m", "edgesent_cli", "console", "--broker", url, "--name", name]
        variables = {"EDGESENT_CONSOLE_PASSWORD": self.password}
        command += ["--db", str(db), "--port", str(port)]
        super().__init__([*command, *options], db.with_name("console.log"), variables)

    def start(self) -> None:
        self._log.unlink(missing_ok=True)
        super().start()
        self.wait_for_output("the console is at")
        self.open("/sign-in", password=self.password)

    def open(self, path: str, **form: str) -> str:
        """The page that its owner gets. With a form, the request is a POST."""
        with self._browser.open(self.url + path, urlencode(form).encode() or None) as response:
            return str(response.read().decode())
