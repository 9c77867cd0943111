"""The console's own settings. Those of the broker are a caller's."""

import os
import re
import socket
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path
from urllib.parse import urlsplit

from edgesent.errors import ConfigError

PASSWORD_VARIABLE = "EDGESENT_CONSOLE_PASSWORD"
_MIN_PASSWORD_CHARACTERS = 8
_EVERYWHERE = ("0.0.0.0", "::")
_URL = re.compile(r"https?://(?:[a-zA-Z0-9_.-]+|\[[0-9a-fA-F]*:[0-9a-fA-F:]+\])(?::\d{1,5})?/?")


@dataclass(frozen=True)
class Settings:
    db: Path
    password: str = field(repr=False)
    host: str = "127.0.0.1"
    port: int = 8080
    https_port: int = 8443
    https_cert: Path | None = None
    https_key: Path | None = None
    url: str | None = None
    """Where visitors reach the console."""
    proxy: IPv4Address | IPv6Address | None = None
    """The address of a reverse proxy whose X-Forwarded headers are believed."""
    rate_limit: int = 300
    """Comments from one address in an hour."""
    max_size: int = 1000
    """Of the database, in megabytes."""
    is_demo: bool = False

    def __post_init__(self) -> None:
        if len(self.password) < _MIN_PASSWORD_CHARACTERS:
            raise ConfigError(
                f"the console needs a password of at least {_MIN_PASSWORD_CHARACTERS} characters; "
                f"give --console-password-file, or set {PASSWORD_VARIABLE}"
            )
        if self.https_key and not self.https_cert:
            raise ConfigError("--https-key needs --https-cert")
        if self.https_cert and self.https_port == self.port:
            raise ConfigError("--port and --https-port must differ")
        if self.url and not _URL.fullmatch(self.url):
            raise ConfigError("write --url as http://HOST[:PORT] or https://HOST[:PORT]")

    @property
    def hosts(self) -> list[str]:
        """Always with loopback, where the owner needs no certificate."""
        has_loopback = self.host in (*_EVERYWHERE, "127.0.0.1", "localhost")
        return [self.host] if has_loopback else [self.host, "127.0.0.1"]

    def addresses(self) -> tuple[str, str]:
        """Where its owner opens the console, and where visitors do."""
        is_everywhere = self.host in _EVERYWHERE
        name = f"{socket.gethostname().partition('.')[0]}.local" if is_everywhere else self.host
        visitors = (self.url or "").rstrip("/") or address_of("http", name, self.port)
        if self.https_cert:
            name = urlsplit(visitors).hostname or name
            return address_of("https", name, self.https_port), visitors
        return address_of("http", "127.0.0.1", self.port), visitors


def address_of(scheme: str, host: str, port: int) -> str:
    address = f"{scheme}://[{host}]" if ":" in host else f"{scheme}://{host}"
    return address if (scheme, port) in (("http", 80), ("https", 443)) else f"{address}:{port}"


def read_password(file: Path | None) -> str:
    if file is None:
        return os.environ.get(PASSWORD_VARIABLE, "")
    try:
        return file.read_text("utf-8-sig").strip("\r\n")
    except (OSError, UnicodeError):
        # Not the path: it may be the password itself, put in the wrong place.
        raise ConfigError("cannot read the console's password file as UTF-8 text") from None
