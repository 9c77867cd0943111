"""The pages that only show things: the overview, the corrections and the devices."""

from datetime import date, datetime, timedelta

from flask import Blueprint, Response, render_template, request

from edgesent_console.exports import CORRECTION_COLUMNS
from edgesent_console.mqtt.devices import problems_of
from edgesent_console.overview import make_overview
from edgesent_console.selection import Selection
from edgesent_console.web import console
from edgesent_console.web.inbox import chosen, download, inbox_url

_PERIODS = {"1": "Today", "7": "Last 7 days", "30": "Last 30 days", "90": "Last 90 days"}
_PERIODS |= {"365": "Last 365 days", "all": "All time"}
_DEFAULT_PERIOD = "30"

pages = Blueprint("reports", __name__)


@pages.get("/")
def overview() -> str:
    period = days if (days := request.args.get("days", "")) in _PERIODS else _DEFAULT_PERIOD
    first = last = None
    if period != "all":
        first, last = date.today() - timedelta(int(period) - 1), date.today()
    selection = Selection(first, last, chosen("place"), chosen("language"))

    def link(**filters: object) -> str:
        shared = {"place": selection.place, "language": selection.language}
        return inbox_url(**{"view": "all", "first": first, "last": last, **shared, **filters})

    return render_template(
        "overview.html",
        overview=make_overview(console.store, selection),
        periods=_PERIODS,
        period=period,
        link=link,
    )


@pages.get("/corrections")
def corrections() -> str:
    return render_template("corrections.html", counts=console.store.count_corrections())


@pages.get("/corrections.csv")
def corrections_file() -> Response:
    return download("corrections.csv", CORRECTION_COLUMNS, Selection(is_corrected=True))


@pages.get("/devices")
def devices() -> str:
    agents = [(agent, problems_of(agent)) for agent in console.devices.agents]
    return render_template("devices.html", agents=agents, now=datetime.now().astimezone())
