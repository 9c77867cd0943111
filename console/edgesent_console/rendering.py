"""The templates, and what they may call."""

from datetime import date, datetime, timedelta
from importlib import resources

from jinja2 import Environment, PackageLoader

from edgesent.labels import FOUR_SENTIMENTS
from edgesent_console.languages import language_name


def equip(environment: Environment) -> Environment:
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.globals |= {"LABELS": FOUR_SENTIMENTS, "days_text": _days_text}
    environment.filters |= {
        "number": "{:,}".format,
        "percent": "{:.0%}".format,
        "width": "{:.2%}".format,
        "counted": lambda count, noun: f"{count:,} {noun}{'s' * (count != 1)}",
        "language": language_name,
        "moment": _moment_text,
        "duration": _duration_text,
    }
    return environment


def render_static(template: str, **values: object) -> str:
    """A page that holds its own style sheet."""
    environment = equip(Environment(loader=PackageLoader(__package__), autoescape=True))
    style = resources.files(__package__).joinpath("static/console.css").read_text("utf-8")
    return environment.get_template(template).render(values, style=style)


def _days_text(first: date, last: date | None = None) -> str:
    if last not in (None, first):
        return f"{_days_text(first)} to {_days_text(last)}"
    return f"{first.day} {first:%b %Y}"


def _moment_text(time: int) -> str:
    moment = datetime.fromtimestamp(time)
    names = {date.today(): "Today", date.today() - timedelta(1): "Yesterday"}
    day = names.get(moment.date()) or _days_text(moment.date())
    # A spreadsheet that gives only the day gets midnight.
    return day if moment.time() == datetime.min.time() else f"{day}, {moment:%H:%M}"


def _duration_text(seconds: int) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size} {unit}"
    return "a moment"
