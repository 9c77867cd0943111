"""Reading comments, and acting on them."""

from collections import Counter
from dataclasses import replace
from datetime import date
from tempfile import TemporaryFile
from typing import Any

from flask import (
    Blueprint,
    Response,
    abort,
    flash,
    redirect,
    render_template,
    request,
    send_file,
    url_for,
)
from flask.typing import ResponseReturnValue

from edgesent.labels import FOUR_SENTIMENTS
from edgesent_console.comments import COMPLAINTS, NEGATIVE, POSITIVE, UNCERTAIN, WAITING
from edgesent_console.exports import COMMENT_COLUMNS, Columns, write_csv
from edgesent_console.selection import Selection
from edgesent_console.web import console

_PAGE_SIZE = 40
_BLANK = " "  # selects "no place" or "no language", since an empty filter selects any
_MAX_SEARCH_CHARACTERS = 100
_VIEWS = {
    "complaints": Selection(labels=COMPLAINTS, is_done=False),
    "uncertain": Selection(labels=(UNCERTAIN,), is_done=False),
    "positive": Selection(labels=(POSITIVE,)),
    "corrected": Selection(is_corrected=True),
    "all": Selection(),
}
_FILTERS = ("view", "search", "first", "last", "place", "language", "source", "theme", "side")

pages = Blueprint("inbox", __name__, url_prefix="/inbox")


@pages.get("")
def show() -> ResponseReturnValue:
    # The page asks again every few seconds. Unless something was written, that costs nothing.
    revision = str(console.store.database.revision)
    if request.headers.get("X-Revision") == revision:
        return "", 204
    comments = console.store.find(_selection(), _PAGE_SIZE + 1)
    return render_template(
        "inbox.html",
        comments=comments[:_PAGE_SIZE],
        has_more=len(comments) > _PAGE_SIZE,
        views=_VIEWS,
        view=_view(),
        to_do=_count_to_do(),
        revision=revision,
    )


@pages.post("/<int:id_>")
def change_one(id_: int) -> ResponseReturnValue:
    selection = Selection(id=_checked_id(id_))
    if (label := request.form.get("label")) is not None:
        _correct(selection, label)
    elif (action := request.form["action"]) == "delete":
        console.store.delete_for_good(id_)
    else:
        console.store.mark_done(selection, action == "done")
    if "X-Script" in request.headers:  # the page's script wants only the new card
        return render_template("cards.html", comments=console.store.find(selection, 1))
    return redirect(here(".show"), 303)


@pages.post("")
def change_all() -> ResponseReturnValue:
    """Act on all that match the filters, once the owner has agreed to their present number."""
    action, store = request.form["action"], console.store
    # Comments that come in meanwhile are spared, or the number might never hold still.
    latest = (comment.id for comment in store.find(_all_pages(), 1))
    newest = request.form.get("newest", type=int) or next(latest, 0)
    selection = replace(_selection(), before_id=_checked_id(newest) + 1)
    if (count := store.count(selection)) != request.form.get("count", type=int):
        fields = {"action": action, "newest": newest, "count": count}
        return render_template("confirm.html", fields=fields, back=here(".show"))
    if action == "delete":
        flash(f"Deleted: {store.delete(selection):,}.")
    else:
        flash(f"Marked as dealt with: {store.mark_done(selection, True):,}.")
    return redirect(here(".show", before=None), 303)


@pages.get("/comments.csv")
def export() -> Response:
    return download("comments.csv", COMMENT_COLUMNS, _all_pages())


@pages.app_template_global()
def here(endpoint: str, **changes: Any) -> str:
    """An address that keeps the current filters."""
    kept: dict[str, Any] = {name: request.args.get(name) or None for name in (*_FILTERS, "before")}
    return url_for(endpoint, **kept | changes)


def inbox_url(**filters: Any) -> str:
    filters |= {name: _BLANK for name, value in filters.items() if value == ""}
    return url_for("inbox.show", **filters)


def chosen(name: str) -> str | None:
    return value.strip() if (value := request.args.get(name)) else None


def download(name: str, columns: Columns, selection: Selection) -> Response:
    # A file with no name, which not even a kill leaves behind. The response closes it.
    draft = TemporaryFile(dir=console.store.database.path.parent)  # noqa: SIM115
    with open(draft.fileno(), "wb", closefd=False) as file:
        write_csv(console.store.find_all(selection), columns, file)
    draft.seek(0)
    response = send_file(draft, "text/csv", as_attachment=True, download_name=name)
    response.cache_control.no_store = True
    return response


def _view() -> str:
    return view if (view := request.args.get("view", "")) in _VIEWS else "complaints"


def _selection() -> Selection:
    args = request.args
    theme, side = chosen("theme"), POSITIVE if args.get("side") == POSITIVE else NEGATIVE
    before = args.get("before", type=int)
    return replace(
        _VIEWS[_view()],
        first=args.get("first", type=date.fromisoformat),
        last=args.get("last", type=date.fromisoformat),
        place=chosen("place"),
        language=chosen("language"),
        source=chosen("source"),
        theme=(side, theme) if theme else None,
        search=args.get("search", "")[:_MAX_SEARCH_CHARACTERS],
        before_id=before and _checked_id(before),
    )


def _count_to_do() -> Counter[str]:
    counts = console.store.count_by("is_done", Selection(is_done=False))[False]
    complaints = sum(counts[label] for label in COMPLAINTS)
    return Counter(complaints=complaints, uncertain=counts[UNCERTAIN])


def _all_pages() -> Selection:
    return replace(_selection(), before_id=None)


def _correct(selection: Selection, label: str) -> None:
    """An empty label takes the correction back."""
    if label and label not in FOUR_SENTIMENTS:
        abort(400)
    scored = (c for c in console.store.find(selection, 1) if c.model_label != WAITING)
    console.store.relabel(replace(comment, correction=label or None) for comment in scored)


def _checked_id(id_: int) -> int:
    """SQLite's integers have 64 bits."""
    return id_ if abs(id_) < 2**62 else abort(404)
