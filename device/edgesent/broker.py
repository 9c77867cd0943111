"""Where a broker is, and how to speak to it."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from edgesent.errors import BrokerError

_DEFAULT_PORT = 1883


@dataclass(frozen=True)
class Broker:
    host: str
    port: int = _DEFAULT_PORT
    protocol: str | None = None
    """"5", "3.1.1", or None for the newest that the broker speaks."""

    @classmethod
    def from_url(cls, url: str, protocol: str | None = None) -> "Broker":
        # No message repeats the URL, in case it holds a password.
        try:
            parts = urlsplit(url)
            host, port = parts.hostname, parts.port
            (host or "").encode("idna")
        except ValueError:
            raise BrokerError("the broker's URL has a bad host or port") from None
        if "@" in url:
            raise BrokerError("the broker's URL must not hold a user or password")
        if parts.scheme != "mqtt" or not host or port == 0 or parts.path.strip("/") or parts.query:
            raise BrokerError("write the broker's URL as mqtt://HOST or mqtt://HOST:PORT")
        return cls(host, port or _DEFAULT_PORT, protocol)

    def __str__(self) -> str:
        return f"mqtt://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"
