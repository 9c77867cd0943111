import random
import re
import sqlite3
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime

import psutil
import pytest

from edgesent.errors import DataError
from edgesent_console.comments import FORM, Comment, fingerprint
from edgesent_console.database import Database
from edgesent_console.retention import Retention
from edgesent_console.selection import Selection


def on_disk(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_deleted_text_is_gone_from_every_file_and_the_counts_follow(site, tmp_path):
    # Rows that arrive out of order and then grow get moved, which leaves stale copies in pages.
    rng, now = random.Random(0), int(time.time())
    comments = [
        Comment(
            f"Secret{n}É {'x' * rng.randrange(200)}",
            now - rng.randrange(10**6),
            fingerprint(n),
            FORM,
            f"{n % 2}",
        )
        for n in range(3000)
    ]
    site.store.add(comments)
    site.store.relabel(replace(c, model_label="negative", language="x" * 50) for c in comments)
    site.store.mark_done(Selection(search="secret1"), True)
    assert site.store.delete(Selection(place="1")) == 1500
    left = {int(number) for number in re.findall(rb"(?i)secret(\d+)(?:e|\xc3)", on_disk(tmp_path))}
    assert left == set(range(0, 3000, 2))
    counts = site.store.count_by("is_done", Selection())
    assert {done: c.total() for done, c in counts.items()} == Counter(
        c.is_done for c in site.comments()
    )
    assert site.store.values_of("place") == ["0"]


def test_comments_expire_and_a_shorter_time_asks_first(site, tmp_path):
    for age in (0, 30, 31, 366):
        site.add(f"Aged {age} days", days_ago=age)
    next(Retention(site.store).sweep())
    assert b"Aged 366" not in on_disk(tmp_path)
    question = site.post("/collect/keep", days=30)
    assert "Delete 1 comment?" in question.text
    assert (site.store.keep_days, len(site.texts())) == (365, 3)
    site.confirm("/collect/keep", question)
    assert site.texts() == ["Aged 0 days", "Aged 30 days"]
    assert "deleted after 30 days" in site.page("/feedback")


def test_a_comment_taken_while_the_clock_was_years_behind_survives(site, monkeypatch):
    now, boot, error = time.time, psutil.boot_time(), 3 * 365 * 86_400
    with monkeypatch.context() as wrong:
        wrong.setattr(time, "time", lambda: now() - error)
        wrong.setattr(psutil, "boot_time", lambda: boot - error)
        retention = Retention(site.store)
        site.visitor.post("/feedback", data={"text": "Early bird"})
    next(retention.sweep())
    assert [c.text for c in site.store.find(Selection(first=date.today()), 9)] == ["Early bird"]
    assert site.store.count(Selection(first=date.today())) == 1


@pytest.mark.parametrize("zone", ["AAA-14", "BBB+12"])
def test_days_are_local(site, in_zone, zone):
    in_zone(zone)
    moments = [datetime(2026, 3, 1, 23, 59), datetime(2026, 3, 2), datetime(2026, 3, 2, 23, 59)]
    site.store.add(Comment(f"{m}", int(m.timestamp()), fingerprint(m), FORM) for m in moments)
    day = Selection(date(2026, 3, 2), date(2026, 3, 2))
    assert len(site.store.find(day, 9)) == site.store.count(day) == 2


def test_the_files_are_private(site, tmp_path):
    site.add("Hello")
    assert {file.stat().st_mode & 0o77 for file in tmp_path.iterdir()} == {0}


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("PRAGMA user_version = 99", "upgrade edgesent"),
        ("PRAGMA application_id = 0", "another program"),
    ],
)
def test_a_database_that_is_not_ours_to_read_is_left_alone(tmp_path, script, words):
    Database(path := tmp_path / "other.db").close()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(script)
    before = path.read_bytes()
    with pytest.raises(DataError, match=words):
        Database(path)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (path := tmp_path / "comments.csv").write_text("text\nHello\n" * 20)
    with pytest.raises(DataError, match="not a database"):
        Database(path)
    assert path.read_text() == "text\nHello\n" * 20
