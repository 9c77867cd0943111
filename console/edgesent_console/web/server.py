"""Serving the pages with Cheroot, over HTTP and, given a certificate, over HTTPS."""

import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from cheroot import wsgi
from cheroot.ssl.builtin import BuiltinSSLAdapter

from edgesent.errors import ConfigError
from edgesent_console.service import Console
from edgesent_console.settings import Settings
from edgesent_console.web.app import create_app

_THREADS, _BACKLOG = 16, 128
_STOP_SECONDS = 1
_MAX_HEADER_BYTES = 32_000


class _Server(wsgi.Server):
    max_request_header_size = _MAX_HEADER_BYTES

    def error_log(self, msg: str = "", level: int = 0, traceback: bool = False) -> None:
        """Silent, because its messages about broken connections hold visitors' addresses."""


class _Tls(BuiltinSSLAdapter):
    """Cheroot shakes hands as it accepts, so one silent client would hold up all the others."""

    def wrap(self, sock: socket.socket) -> tuple[ssl.SSLSocket, dict[str, str]]:
        wrapped = self.context.wrap_socket(sock, server_side=True, do_handshake_on_connect=False)
        return wrapped, {"wsgi.url_scheme": "https"}


@contextmanager
def serving(console: Console) -> Iterator[None]:
    settings, app = console.settings, create_app(console)
    with ExitStack() as servers:

        def listen(host: str, port: int, tls: _Tls | None = None) -> None:
            server = _Server((host, port), app, _THREADS, request_queue_size=_BACKLOG)
            server.ssl_adapter, server.shutdown_timeout = tls, _STOP_SECONDS
            try:
                server.prepare()
            except OSError as error:
                raise ConfigError(f"cannot listen on port {port} of {host}: {error}") from None
            servers.callback(server.stop)
            threading.Thread(target=server.serve, daemon=True).start()

        for host in settings.hosts:
            listen(host, settings.port)
        if settings.https_cert:
            listen(settings.host, settings.https_port, _tls(settings))
        yield


def _tls(settings: Settings) -> _Tls:
    key = settings.https_key or settings.https_cert
    try:
        return _Tls(str(settings.https_cert), str(key), private_key_password="")
    except OSError as error:
        raise ConfigError(
            f"cannot use the certificate {settings.https_cert}; it needs its own key, both in PEM "
            f"and with no passphrase ({error})"
        ) from None
