"""The visitors' form."""

import secrets
import time

from flask import Blueprint, current_app, redirect, render_template, request, url_for
from flask.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import RequestEntityTooLarge

from edgesent.tokenizer import is_blank
from edgesent_console.comments import FORM, Comment, clean_text, fingerprint
from edgesent_console.database import StorageError
from edgesent_console.languages import DEFAULT_LANGUAGE, languages
from edgesent_console.web import console
from edgesent_console.web.rate_limit import RateLimit

MAX_CHARACTERS = 2000
_REPEAT_SECONDS = 30

pages = Blueprint("form", __name__, url_prefix="/feedback")


@pages.record_once
def _set_up(state: BlueprintSetupState) -> None:
    extensions = state.app.extensions
    extensions["comment_rate"] = RateLimit(extensions["console"].settings.rate_limit)


@pages.get("", strict_slashes=False)
def show() -> str:
    return _page("form.html")


@pages.post("", strict_slashes=False)
def send() -> ResponseReturnValue:
    text = clean_text(request.form.get("text", ""))
    if is_blank(text):
        return _refusal("empty", 400)
    if len(text) > MAX_CHARACTERS:
        return _refusal("too_long", 413, text)
    if not current_app.extensions["comment_rate"].take(request.remote_addr):
        return _refusal("too_many", 429, text)
    place, now = _place() or "", int(time.time())
    try:
        console.store.add([Comment(text, now, _fingerprint(text, place, now), FORM, place)])
    except StorageError:
        return _refusal("unavailable", 503, text)
    response = redirect(url_for(".thanks", place=place or None, lang=_language()), 303)
    # Chrome keeps even a no-store page for its back button, words and all, unless a cookie changes:
    # https://developer.chrome.com/docs/web-platform/bfcache-ccns
    response.set_cookie("sent", str(now), max_age=1, path="/feedback", httponly=True)
    return response


@pages.get("/thanks")
def thanks() -> str:
    return _page("thanks.html")


@pages.errorhandler(RequestEntityTooLarge)
def _too_large(_: RequestEntityTooLarge) -> ResponseReturnValue:
    return _refusal("too_long", 413)


def _fingerprint(text: str, place: str, now: int) -> int:
    """Each showing of the form has a nonce, so two visitors can say the same, and one cannot."""
    if nonce := request.form.get("nonce"):
        return fingerprint(text, nonce)
    # Another program sends no nonce. Its repeat comes in this span of time or the next.
    earlier, current = (fingerprint(text, place, now // _REPEAT_SECONDS - ago) for ago in (1, 0))
    return earlier if console.store.has(earlier) else current


def _place() -> str | None:
    """Only one that the owner has named, so that visitors cannot invent any."""
    name = request.args.get("place")
    return name if name and name in console.store.places() else None


def _language() -> str:
    wanted = [request.args.get("lang", ""), *request.accept_languages.values()]
    codes = (tag.partition("-")[0].lower() for tag in wanted)
    return next((code for code in codes if code in languages()), DEFAULT_LANGUAGE)


def _refusal(problem: str, status: int, text: str = "") -> ResponseReturnValue:
    return _page("form.html", problem=problem, text=text), status


def _page(template: str, **values: str) -> str:
    code, figures = _language(), {"days": console.store.keep_days, "characters": MAX_CHARACTERS}
    return render_template(
        template,
        lang=code,
        languages=languages(),
        say={key: words.format_map(figures) for key, words in languages()[code].form.items()},
        place=_place(),
        nonce=secrets.token_urlsafe(12),
        **values,
    )
