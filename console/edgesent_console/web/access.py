"""The password. Every page needs it, except the visitors' form."""

import hmac
import secrets

from flask import (
    Blueprint,
    abort,
    current_app,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue

from edgesent_console.service import Console
from edgesent_console.web import console, network
from edgesent_console.web.rate_limit import RateLimit

MAX_UPLOAD_MEGABYTES = 50

_MAX_FORM_BYTES = 64_000
_GUESSES_PER_HOUR, _GUESSES_PER_HOUR_FROM_ALL = 10, 100

pages = Blueprint("access", __name__)


@pages.record_once
def _set_up(state: BlueprintSetupState) -> None:
    app = state.app
    app.secret_key = _cookie_key(app.extensions["console"])
    app.extensions["guesses"] = RateLimit(_GUESSES_PER_HOUR), RateLimit(_GUESSES_PER_HOUR_FROM_ALL)


@pages.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("sign_in.html")
    from_one, from_all = current_app.extensions["guesses"]
    if not (from_one.take(request.remote_addr) and from_all.take()):
        problem = "There were too many wrong passwords. Try again in ten minutes."
        return render_template("sign_in.html", problem=problem), 429
    if not _are_equal(request.form.get("password", ""), console.settings.password):
        return render_template("sign_in.html", problem="That is not the password."), 403
    from_one.give_back(request.remote_addr)
    from_all.give_back()
    session.permanent, session["token"] = True, secrets.token_urlsafe()
    return redirect(url_for("reports.overview"), 303)


@pages.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    """A new key ends every session, so no copy of a cookie stays valid."""
    console.store.database.set("secret", secrets.token_bytes())
    current_app.secret_key = _cookie_key(console)
    session.clear()
    return redirect(url_for(".sign_in"), 303)


def limit_size() -> None:
    if "Transfer-Encoding" in request.headers:  # the server would hold a chunk of any size
        abort(411)
    is_upload = request.endpoint == "collect.upload" and "token" in session
    request.max_content_length = MAX_UPLOAD_MEGABYTES * 10**6 if is_upload else _MAX_FORM_BYTES
    if (request.content_length or 0) > request.max_content_length:
        abort(
            413, f"A file may have {MAX_UPLOAD_MEGABYTES} MB." if is_upload else "That is too long."
        )


def require_password() -> ResponseReturnValue | None:
    if request.blueprint == "form" or request.endpoint == "static":
        return None
    if not network.is_private():
        return _to_https()
    if request.endpoint == "access.sign_in":
        return None
    if "token" not in session:
        return redirect(url_for("access.sign_in"), 303)
    # The synchronizer token pattern, against cross-site request forgery.
    if request.method == "POST" and not _are_equal(request.form.get("token", ""), session["token"]):
        abort(403, "This page is out of date. Load it again.")
    return None


def _to_https() -> ResponseReturnValue:
    if not console.settings.https_cert:
        abort(
            403,
            "This connection is not encrypted, so the console will not ask for its password. "
            "Open it as localhost on its own computer, or start it with --https-cert or --proxy.",
        )
    address = network.own_address("https", console.settings.https_port)
    return redirect(address + url_for("reports.overview"), 303)


def _cookie_key(console: Console) -> bytes:
    """It depends on the password, so a new password ends every session."""
    password = console.settings.password.encode(errors="replace")
    return hmac.digest(console.store.database.setting("secret"), password, "sha256")


def _are_equal(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
