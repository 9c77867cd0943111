"""The WSGI application."""

from datetime import timedelta

from flask import Flask, Response, render_template, request
from flask.sessions import SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from edgesent_console.database import StorageError
from edgesent_console.rendering import equip
from edgesent_console.service import Console
from edgesent_console.web import access, collect, form, inbox, network, reports

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src-attr 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class _Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def create_app(console: Console) -> Flask:
    app = Flask("edgesent_console")
    app.extensions["console"] = console
    app.session_interface = _Sessions()
    app.config.update(
        # Browsers share cookies between the ports of a host.
        SESSION_COOKIE_NAME=f"edgesent-{console.settings.port}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
    )
    equip(app.jinja_env).globals["console"] = console
    # The size comes first, since the server reads the whole body before any other answer.
    for check in (access.limit_size, network.refuse_other_sites, access.require_password):
        app.before_request(check)
    if console.settings.proxy:
        network.trust_proxy(app, console.settings.proxy)
    for module in (form, access, reports, inbox, collect):
        app.register_blueprint(module.pages)
    app.register_error_handler(HTTPException, _error_page)
    app.register_error_handler(StorageError, _storage_error_page)
    app.after_request(_add_headers)
    return app


def _error_page(error: HTTPException) -> ResponseReturnValue:
    return render_template("error.html", error=error), error.code or 500, error.get_headers()


def _storage_error_page(error: StorageError) -> ResponseReturnValue:
    return _error_page(ServiceUnavailable(f"Sorry: {error}."))


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    # No comment stays in a browser's cache, or comes back with its back button.
    response.headers.setdefault("Cache-Control", "no-store")
    return response
