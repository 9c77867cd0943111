"""A broker's address, credentials and TLS settings."""

import ipaddress
import socket
import ssl
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from edgesent.config import CallerConfig
from edgesent.errors import ConfigError

_NO_DATE_CHECK = ssl.VerifyFlags(0x200000)  # OpenSSL's X509_V_FLAG_NO_CHECK_TIME
_DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883, "ws": 80, "wss": 443}
_LOOPBACK_NAMES = {"localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback"}
_MAX_CREDENTIAL_LENGTH = 65_535


@dataclass(frozen=True)
class Broker:
    scheme: str
    host: str
    port: int
    websocket_path: str | None
    protocol: str | None
    keepalive: int
    username: str | None
    password: bytes | None = field(repr=False)
    tls: ssl.SSLContext | None
    slow_clock_tls: ssl.SSLContext | None
    """With `slow_clock`, for a second try at a certificate that is not valid yet."""

    @classmethod
    def of(cls, config: CallerConfig) -> "Broker":
        scheme, host, port, path = _split_url(config.broker)
        if config.protocol not in (None, "5", "3.1.1"):
            raise ConfigError(f"the protocol is 5 or 3.1.1, not {config.protocol!r}")
        if config.password_file and config.username is None:
            raise ConfigError("a password file is set, but no username")
        if config.username is not None and not config.username.isprintable():
            raise ConfigError("the username must be printable UTF-8")
        password = None if config.username is None else config.password()
        if len(password or b"") > _MAX_CREDENTIAL_LENGTH:
            raise ConfigError(f"the password has over {_MAX_CREDENTIAL_LENGTH:,} bytes")
        secure = scheme in ("mqtts", "wss")
        if not secure and (config.ca_file or config.cert_file or config.key_file):
            raise ConfigError(f"certificates are set, but {scheme}:// has no TLS; use {scheme}s://")
        return cls(
            scheme=scheme,
            host=host,
            port=port,
            websocket_path=(path or "/mqtt") if scheme.startswith("ws") else None,
            protocol=config.protocol,
            keepalive=config.keepalive,
            username=config.username,
            password=password,
            tls=_tls_context(config) if secure else None,
            slow_clock_tls=_ignore_start_dates(_tls_context(config))
            if secure and config.slow_clock
            else None,
        )

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"


class _ExpiryCheckingSocket(ssl.SSLSocket):
    """Checks the end date of each certificate, which a clock that is behind can still do."""

    def do_handshake(self, block: bool = False) -> None:
        super().do_handshake(block)
        # The public method came with Python 3.13, and gives no dates.
        for certificate in self._sslobj.get_verified_chain():  # type: ignore[attr-defined]
            if ssl.cert_time_to_seconds(certificate.get_info()["notAfter"]) < time.time():
                self.close()
                error = ssl.SSLCertVerificationError()
                error.verify_code, error.verify_message = 10, "certificate has expired"
                raise error


def is_loopback(host: str) -> bool:
    """Without a DNS query, whose answer here may differ on another machine."""
    name = host.rstrip(".")
    if name in _LOOPBACK_NAMES or name.endswith(".localhost"):
        return True
    try:
        numeric = socket.getaddrinfo(name, None, flags=socket.AI_NUMERICHOST)[0][4][0]
    except OSError:
        return False
    address = ipaddress.ip_address(numeric)
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _split_url(url: str) -> tuple[str, str, int, str]:
    # No message repeats the URL, in case it holds a password.
    if "@" in url:
        raise ConfigError(
            "the broker's URL must not hold a user or password; use --username and --password-file"
        )
    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
    except ValueError:
        raise ConfigError("the broker's URL has a bad host or port") from None
    has_path = parts.scheme.startswith("mqtt") and parts.path.strip("/")
    if parts.scheme not in _DEFAULT_PORTS or not host or port == 0 or has_path or parts.query:
        raise ConfigError(
            "write the broker's URL as mqtt://HOST[:PORT], or with mqtts://, ws:// or wss://"
        )
    return parts.scheme, host, port or _DEFAULT_PORTS[parts.scheme], parts.path


def _ignore_start_dates(context: ssl.SSLContext) -> ssl.SSLContext:
    context.verify_flags |= _NO_DATE_CHECK
    context.sslsocket_class = _ExpiryCheckingSocket
    return context


def _tls_context(config: CallerConfig) -> ssl.SSLContext:
    """Always verifies the certificate and the host name."""
    try:
        context = ssl.create_default_context(cafile=config.ca_file)
    except OSError as error:
        raise ConfigError(f"cannot use {config.ca_file} as a PEM certificate: {error}") from None
    if config.ca_file:
        # Python 3.13 asks for extensions that an authority made by Mosquitto's guide lacks.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if config.key_file and not config.cert_file:
        raise ConfigError("a key file is set, but no certificate")
    if config.cert_file:
        try:
            context.load_cert_chain(config.cert_file, config.key_file, password=lambda: "")
        except OSError as error:
            raise ConfigError(
                f"cannot use the client certificate {config.cert_file}; it needs its own key, "
                f"both in PEM and with no passphrase ({error})"
            ) from None
    return context
