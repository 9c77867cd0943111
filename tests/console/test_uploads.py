import html
import io
from datetime import UTC, date, datetime, timedelta

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesent_console.dates import read_date

RECENT = date.today() - timedelta(3)


def upload(site, contents, name="form.csv", **options):
    file = io.BytesIO(contents.encode() if isinstance(contents, str) else contents)
    return html.unescape(site.post("/collect/upload", file=(file, name), **options).text)


@pytest.fixture
def site(site):
    site.store.database.set("keep_days", 36_500)
    return site


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2026-03-04", "2026-03-04 00:00"),
        ("2026-03-04T15:06:07.123Z", "2026-03-04 15:06:07Z"),
        ("2026-03-04 15:06:07-05:00", "2026-03-04 20:06:07Z"),
        ("2026/03/04 3:06:07 PM GMT+1", "2026-03-04 14:06:07Z"),
        ("2026/03/04 12:06:07 a.m. EST", "2026-03-04 05:06:07Z"),
        ("2026/3/4 下午3:06:07", "2026-03-04 15:06:07"),
        ("2026年3月4日", "2026-03-04 00:00"),
        ("4.3.26 15:06", "2026-03-04 15:06"),
        ("3/4/2026 3:06\u202fpm", "2026-03-04 15:06"),
        ("15:06 04.03.2026", "2026-03-04 15:06"),
        ("March 4th, 2026 at 3:06 PM", "2026-03-04 15:06"),
        ("Wed Mar 04 15:06:07 +0000 2026", "2026-03-04 15:06:07Z"),
        ("Wed, 04 Mar 2026 15:06:07 +0530", "2026-03-04 09:36:07Z"),
        ("04-Mar-26", "2026-03-04 00:00"),
        ("4. März 2026", "2026-03-04 00:00"),
        ("mar., 6 de enero de 2026", "2026-01-06 00:00"),
        ("1er août 2026 à 15h06", "2026-08-01 15:06"),
        ("04.03.2026 15.06 Uhr", "2026-03-04 15:06"),
        ("3/4/2026 3 PM", "2026-03-04 15:00"),
        ("20260304150607", "2026-03-04 15:06:07"),
        ("20260304", "2026-03-04 00:00"),
        ("46085,5", "2026-03-04 12:00"),
        ("1772636767", "2026-03-04 15:06:07Z"),
        ("1772636767000", "2026-03-04 15:06:07Z"),
    ],
)
def test_dates_as_programs_write_them(cell, moment):
    assert read_date(cell, day_first=False) == datetime.fromisoformat(moment)


@pytest.mark.parametrize(
    "cell", ["", "5", "15:06", "soon", "2026-02-30", "March 2026", "1.2.3", "1/2/2026 25:00"]
)
def test_what_is_no_date(cell):
    assert read_date(cell, day_first=True) is None


@given(st.text() | st.text("0123456789:-/. +apmz"), st.booleans())
def test_no_cell_breaks_the_date_reader(cell, day_first):
    assert (moment := read_date(cell, day_first)) is None or moment.timestamp() > 0


@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2099, 1, 1)),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%d %B %y %I:%M:%S %p", "%c", "%Y-%m-%dT%H:%M:%S.%f"]),
)
def test_a_written_date_is_read_back(moment, spelling):
    assert read_date(moment.strftime(spelling), True) == moment.replace(microsecond=0)


def test_a_sheet_gives_texts_local_days_and_places(site, in_zone):
    in_zone("AAA-10")
    said = upload(
        site,
        "Timestamp;Branch;Comment\n"
        "2026-03-04T20:00Z;Quay;Cold soup\n;Park;Nice staff\n2026-03-09;Park;\n",
    )
    assert (
        "dates from 'Timestamp', places from 'Branch'; left out 1 with no text; 1 with no date"
        in said
    )
    assert [(c.text, c.place, c.day) for c in site.comments()] == [
        ("Nice staff", "Park", date(2026, 3, 5)),
        ("Cold soup", "Quay", date(2026, 3, 5)),
    ]
    assert site.comments()[0].time == datetime(2026, 3, 4, 20, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(("last", "month"), [("25/04/2026", 4), ("04/25/2026", 3)])
def test_one_clear_date_settles_the_order_for_the_column(site, last, month):
    upload(site, f"date,text\n03/04/2026,First one\n{last},Second one\n")
    assert site.comments()[-1].day.month == month


@pytest.mark.parametrize(
    ("rows", "question", "answer"),
    [
        ("date,text\n03/04/2026,Good\n", "say which with “Date order”", {"date-order": "dmy"}),
        (
            "start date,end date,text\n2026-01-01,2026-04-03,Good\n",
            "name one with “Date column”",
            {"date-column": "2"},
        ),
        (
            "date,text\n2026-04-03,Très bon\n".encode("cp1252"),
            "with “Encoding”",
            {"encoding": "cp1252"},
        ),
    ],
)
def test_an_unclear_file_stores_nothing_and_asks(site, rows, question, answer):
    assert question in upload(site, rows)
    assert site.texts() == []
    upload(site, rows, **answer)
    assert [comment.day for comment in site.comments()] == [date(2026, 4, 3)]


@pytest.mark.parametrize(
    ("contents", "name", "words"),
    [
        (
            "date,text\n2026-01-01,A\n2026-01-02,B\nsoon,C\n",
            "a.csv",
            "a.csv, line 4: cannot read 'soon'",
        ),
        ("date,text\n25/01/2026,A\n01/25/2026,B\n", "a.csv", "line 3: cannot read"),
        pytest.param("text\n" + "Good\n" * 200_001, "a.csv", "over 200,000 rows", id="long"),
        ("Date,text\n4 Dec,A\n5 Dec,B\n", "a.csv", "give none as “Date column”"),
        ("", "../../a.csv", "a.csv has no rows"),
        ("%PDF", "a.pdf", "cannot read this kind of file"),
        ("text\nHello", "a.xlsx", "not an .xlsx workbook"),
    ],
)
def test_a_bad_file_stores_nothing_and_leaves_nothing(site, contents, name, words):
    assert words in upload(site, contents, name)
    assert site.texts() == list(site.console.uploads.iterdir()) == []


@pytest.mark.parametrize("start", ["", f"{RECENT},"], ids=["undated", "dated"])
def test_a_file_that_has_grown_adds_only_its_new_rows(site, start):
    rows = f"{'date,' * bool(start)}text\n" + f"{start}Great\n" * 2
    upload(site, rows)
    assert "left out 2 that you had already" in upload(site, f"{rows}{start}Great\n", "copy.csv")
    assert site.texts() == ["Great"] * 3


def test_a_row_is_the_same_without_its_seconds_and_in_another_time_zone(site, in_zone):
    upload(site, "date,place,text\n12/24/2025 10:15:42,High St,Cold\n12/24/2025,high st,Hot\n")
    in_zone("AAA-10")
    upload(site, "date,place,text\n12/24/2025 10:15,High St,Cold\n")
    assert (site.texts(), site.store.values_of("place")) == (["Cold", "Hot"], ["High St"])


def test_an_upload_can_be_taken_back_and_a_deleted_comment_stays_deleted(site):
    upload(site, rows := "text\nFirst\nMy phone number\n")
    site.post(f"/inbox/{site.comments()[0].id}", action="delete")
    upload(site, rows := f"{rows}Third\n")
    assert site.texts() == ["Third", "First"]
    second = "/inbox?view=all&source=form.csv, upload 2"
    site.confirm(second, site.post(second, action="delete"))
    assert site.texts() == ["First"]
    upload(site, rows)
    assert site.texts() == ["Third", "First"]


def test_another_file_with_no_dates_may_repeat_a_short_text(site):
    long = "This is so long that nobody else has written it"
    upload(
        site, f"Location,text\nLeeds,Slow\nYork,Great\nYork,{long}\n", **{"place-column": "none"}
    )
    upload(site, f"text\n{long}\nGreat\n")
    assert sorted(site.texts()) == ["Great", "Great", "Slow", long]
    assert site.store.values_of("place") == [""]


def test_our_own_export_is_not_added_again_and_restores_what_was_deleted(site):
    kept, gone = (
        site.add("=1+1", place="Bar"),
        site.add("Second", days_ago=2, correction="mixed", is_done=True),
    )
    export = site.page("/inbox/comments.csv?view=all")
    site.post(f"/inbox/{gone.id}", action="delete")
    upload(site, export)
    facts = [
        (c.text, c.time, c.place, c.correction, c.is_done) for c in (*site.comments(), kept, gone)
    ]
    assert facts[:2] == facts[2:]


def test_rows_outside_the_kept_time_are_counted(site):
    site.store.database.set("keep_days", 30)
    said = upload(site, f"date,text\n2001-01-01,Old\n{RECENT},New\n2099-01-01,Odd\n")
    assert "left out 1 older than the 30 days that you keep; left out 1 dated in the future" in said
    assert site.texts() == ["New"]


def test_a_workbook_keeps_its_dates_and_a_number_is_no_date(site):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["Order", "When", "Feedback"], [45001, datetime(2026, 3, 4, 15, 6), "Cold soup"]):
        book.active.append(row)
    book.save(file)
    upload(site, file.getvalue(), "反馈.xlsx")
    (comment,) = site.comments()
    assert (comment.source, comment.time) == (
        "反馈.xlsx, upload 1",
        datetime(2026, 3, 4, 15, 6).timestamp(),
    )
