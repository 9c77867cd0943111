"""Where comments come from, and how long they stay."""

import re
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import segno
from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from edgesent.errors import DataError
from edgesent.tables import ReadOptions
from edgesent_console.comments import clean_place
from edgesent_console.languages import languages
from edgesent_console.sheet import Sheet, SheetOptions
from edgesent_console.store import expired
from edgesent_console.uploads import import_sheet
from edgesent_console.web import console, network
from edgesent_console.web.access import MAX_UPLOAD_MEGABYTES
from edgesent_console.web.inbox import inbox_url

_MAX_ROWS = 200_000
_MIN_KEEP_DAYS, _MAX_KEEP_DAYS = 2, 36_500
# The table reader names the flags of the command line. Here each is a field.
_FLAG = re.compile(r"--((?:text|date|place)-column|date-order|sheet|encoding|header)\b")

pages = Blueprint("collect", __name__, url_prefix="/collect")


@pages.get("")
def show(**values: object) -> str:
    return render_template(
        "collect.html",
        form_address=_form_address,
        is_local_only=_is_local_only(),
        max_megabytes=MAX_UPLOAD_MEGABYTES,
        keep_days=(_MIN_KEEP_DAYS, _MAX_KEEP_DAYS),
        **values,
    )


@pages.post("/places")
def change_places() -> ResponseReturnValue:
    if name := clean_place(request.form.get("add", "")):
        console.store.add_place(name)
    console.store.remove_place(request.form.get("remove", ""))
    return redirect(url_for(".show"), 303)


@pages.get("/sign")
def sign() -> str:
    """A page to print, with the form's QR code."""
    address = _form_address(place := request.args.get("place"))
    code = segno.make_qr(address, error="m").svg_data_uri(omitsize=True, light="#fff")
    return render_template(
        "sign.html",
        place=place,
        address=address,
        code=code,
        languages=languages(),
        is_local_only=_is_local_only(),
    )


@pages.post("/upload")
def upload() -> ResponseReturnValue:
    file = request.files["file"]
    name = re.sub(r"[^\w .()-]", "_", PurePosixPath(file.filename or "").name)[-60:].strip(". ")
    console.uploads.mkdir(0o700, exist_ok=True)
    with TemporaryDirectory(dir=console.uploads) as folder:
        file.save(path := Path(folder, name or "file"))
        try:
            sheet = Sheet(path, _sheet_options(), _MAX_ROWS)
            source, added = import_sheet(console.store, sheet)
        except DataError as error:
            problem = _FLAG.sub(_field_name, str(error).replace(str(path), name))
            return show(upload_problem=problem), 400
        except ModuleNotFoundError:
            return show(upload_problem="Save this file as .csv or .xlsx first."), 400
    undated = " They are dated today." if added and sheet.date_at is None else ""
    flash(f"Added from {name}: {added:,}. Read: {sheet.describe()}.{undated}")
    # A script would follow a redirect out of sight, and use up the message.
    status = 201 if "X-Script" in request.headers else 303
    return redirect(inbox_url(view="all", source=source), status)


@pages.post("/keep")
def keep() -> ResponseReturnValue:
    days = request.form.get("days", 0, int)
    if not _MIN_KEEP_DAYS <= days <= _MAX_KEEP_DAYS:
        abort(400, f"Give a number of days from {_MIN_KEEP_DAYS} to {_MAX_KEEP_DAYS:,}.")
    count = console.store.count(expired(days))
    if count != request.form.get("count", 0, int):
        fields = {"action": "delete", "days": days, "count": count}
        return render_template("confirm.html", fields=fields, back=url_for(".show"))
    console.store.database.set("keep_days", days)
    console.store.delete(expired(days))
    flash(f"Comments are now deleted after {days:,} days.")
    return redirect(url_for(".show"), 303)


def _form_address(place: str | None) -> str:
    """Plain HTTP if we made the TLS connection ourselves: phones do not trust its certificate."""
    settings = console.settings
    own = network.own_address("http", settings.port) if settings.https_cert else request.host_url
    return (settings.url or own).rstrip("/") + url_for("form.show", place=place or None)


def _is_local_only() -> bool:
    return network.is_loopback(urlsplit(_form_address(None)).hostname or "")


def _sheet_options() -> SheetOptions:
    given = {name: value.strip() for name, value in request.form.items() if value.strip()}.get
    reading = ReadOptions(
        text_column=given("text-column"),
        encoding=given("encoding", "utf-8"),
        sheet=given("sheet"),
        has_header={"yes": True, "no": False}.get(given("header", "")),
    )
    return SheetOptions(reading, given("date-column"), given("place-column"), given("date-order"))


def _field_name(flag: re.Match[str]) -> str:
    return f"“{flag[1].replace('-', ' ').capitalize()}”"
