"""Where a request comes from, and whether others on the network could read it."""

from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, abort, request
from werkzeug.middleware.proxy_fix import ProxyFix

from edgesent_console.settings import address_of
from edgesent_console.web import console

# Nobody on the internet can own a name with one of these endings.
_PRIVATE_DOMAINS = (".localhost", ".local", ".lan", ".home.arpa", ".internal")
_PROXY_HEADERS = ("Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP")


def trust_proxy(app: Flask, proxy: IPv4Address | IPv6Address) -> None:
    """Believe the X-Forwarded headers from this address, and from no other."""
    direct, proxied = app.wsgi_app, ProxyFix(app.wsgi_app, x_for=1, x_proto=1, x_host=1)

    def route(environ: WSGIEnvironment, start: StartResponse) -> Any:
        is_proxy = _address(environ["REMOTE_ADDR"]) == proxy
        return (proxied if is_proxy else direct)(environ, start)

    app.wsgi_app = route  # type: ignore[method-assign, assignment]


def is_private() -> bool:
    """Whether the request is encrypted, or has never left this computer."""
    is_relayed = any(header in request.headers for header in _PROXY_HEADERS)
    is_local = is_loopback(request.remote_addr or "") and is_loopback(_host_name())
    return request.is_secure or (is_local and not is_relayed)


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.rpartition(".")[2] == "localhost"


def own_address(scheme: str, port: int) -> str:
    """By the name that the browser used."""
    return address_of(scheme, _host_name(), port)


def refuse_other_sites() -> None:
    url = urlsplit(console.settings.url or "")
    # With DNS rebinding, a web site gives its own name our address. Its name gives it away.
    host = _host_name()
    is_private_name = "." not in host or host.endswith(_PRIVATE_DOMAINS)
    if not (is_private_name or _address(host) or host == url.hostname):
        abort(421, "The console does not know this host name. Start it with --url to allow one.")
    origin = request.origin and request.origin.rpartition("://")[2]
    if request.method == "POST" and origin and origin not in (request.host, url.netloc):
        abort(403, "This request came from another web site.")


def _host_name() -> str:
    return (urlsplit(f"//{request.host}").hostname or "").removesuffix(".")


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return None
