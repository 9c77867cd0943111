"""Dates and times as spreadsheets and survey tools write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from functools import cache

from edgesent_console.languages import fold, languages

_TIME = re.compile(
    r"""(?P<before>[上下]午)?\s*
    (?P<hour>\d{1,2})[:h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?\s*
    (?P<after>[ap]\.?\s?m\b\.?|[上下]午)?\s*
    (?:(?P<zone>z|utc|gmt|[a-z]{2,3}t)(?![a-z]))?\s*
    (?:(?P<sign>[-+−])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?![\d/.-]))?""",
    re.VERBOSE,
)
_DOTTED_TIME = re.compile(r"(?<=\d\d) \d\d?\.\d\d(?:\.\d\d)?(?![\d.])")  # 4.12.2026 10.30
_BARE_HOUR = re.compile(r" \d\d?(?= ?[ap]\.?m\b)")  # 3 pm
# Hours east of UTC. Any other abbreviation, such as CST, names several zones and is taken as ours.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2}
_ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "brt": -3}
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_EXCEL_EPOCH = datetime(1899, 12, 30)
_YEARS = range(1971, 2100)
_MAX_CHARACTERS = 80


def read_date(cell: str, day_first: bool) -> datetime | None:
    """None if it is no date. `day_first` decides only what the spelling leaves open: 03/04/2026.

    A time with no zone is in this computer's zone.
    """
    text = fold(cell[:_MAX_CHARACTERS]).strip()
    with suppress(ValueError, OverflowError, OSError):
        moment = _from_number(text) if is_number(text) else _from_words(text, day_first)
        if moment.year in _YEARS:
            return moment
    return None


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _from_number(text: str) -> datetime:
    if len(text) in (len("20260131"), len("20260131235959")) and text.isdecimal():
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    number = float(text.replace(",", "."))
    if number < 1e5:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    return datetime.fromtimestamp(number if number < 1e11 else number / 1000, UTC)


def _from_words(text: str, day_first: bool) -> datetime:
    with suppress(ValueError):  # the commonest spelling, and much quicker to read
        return datetime.fromisoformat(text).replace(microsecond=0)
    if ":" not in text:
        text = _BARE_HOUR.sub(r"\g<0>:00", _DOTTED_TIME.sub(lambda t: t[0].replace(".", ":"), text))
    time = _TIME.search(text)
    rest = f"{text[: time.start()]} {text[time.end() :]}" if time else text
    day = datetime(*_year_month_day(rest, day_first))
    if time is None:
        return day
    hour = int(time["hour"])
    if half := time["before"] or time["after"]:
        hour = hour % 12 + 12 * (half[0] in "p下")
    minute, second = int(time["minute"]), int(time["second"] or 0)
    return day.replace(hour=hour, minute=minute, second=second, tzinfo=_zone(time))


def _year_month_day(text: str, day_first: bool) -> tuple[int, int, int]:
    numbers = re.findall(r"\d+", text)
    # The last one, because "mar" can also be a Tuesday.
    months = [_months()[word] for word in re.findall("[a-z]+", text) if word in _months()]
    if months and len(numbers) == 2:
        month = str(months[-1])
        year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
    elif len(numbers) == 3 and len(numbers[0]) == 4:
        year, month, day = numbers
    else:
        day, month, year = numbers
        if not day_first and f"{day}.{month}." not in text:  # nobody writes month.day.year
            day, month = month, day
    if len(year) == 2:
        year = f"20{year}"
    return int(year), int(month), int(day)


def _zone(time: re.Match[str]) -> timezone | None:
    if time["sign"]:
        offset = timedelta(hours=int(time["hours"]), minutes=int(time["minutes"] or 0))
        return timezone(offset if time["sign"] == "+" else -offset)
    return timezone(timedelta(hours=_ZONES[time["zone"]])) if time["zone"] in _ZONES else None


@cache
def _months() -> dict[str, int]:
    return {
        fold(spelling): number
        for language in languages().values()
        for number, spellings in enumerate(language.months, start=1)
        for spelling in spellings.split()
    }
