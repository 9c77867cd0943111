import html
import re
import time
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesent_console import ranking
from edgesent_console.comments import FORM, Comment, fingerprint
from edgesent_console.languages import languages
from edgesent_console.overview import make_overview
from edgesent_console.selection import Selection
from edgesent_console.shares import Share
from edgesent_console.themes import themes_in
from support.browser import on_phone_and_laptop

STAFF, SPEED = "Staff and service", "Speed and waiting"


def words_of(page):
    return " ".join(html.unescape(re.sub(r"(?s)<style.*</style>|<.*?>", " ", page)).split())


def add_many(site, text, label, count, days_ago=0):
    moment = int(time.time()) - days_ago * 86_400
    site.store.add(
        Comment(text, moment, fingerprint(text, days_ago, n), FORM, model_label=label)
        for n in range(count)
    )


@pytest.mark.parametrize(
    ("language", "text", "themes"),
    [
        ("en", "The waiter was really rude and the pizza was awful", {STAFF, "pizza"}),
        ("en", "I absolutely loved it, we will definitely come back!", set()),
        (
            "en",
            "The ticket machine never works, see www.example.org",
            {"machine", "ticket machine"},
        ),
        ("de", "Der Kuchen war trocken und die Bedienung langsam", {STAFF, SPEED, "kuchen"}),
        ("es", "Tardaron mucho y la paella estaba muy fria", {SPEED, "paella"}),
        ("fr", "L’accueil est vraiment nul, et l'omelette froide", {STAFF, "omelette"}),
        ("nl", "Vriendelijke bediening en een heerlijke appeltaart", {STAFF, "appeltaart"}),
        ("pt", "O atendimento foi péssimo e a feijoada estava fria", {STAFF, "feijoada"}),
        ("zh", "服务员态度不好，馄饨太凉了，真的很失望", {STAFF, "馄饨"}),
        ("it", "La pizza era fredda", set()),
    ],
)
def test_themes_are_subjects_and_not_opinions(language, text, themes):
    assert themes_in(text, language) == themes


@given(st.text(), st.sampled_from(sorted(languages())))
def test_no_text_gives_a_theme_that_cannot_be_stored(text, language):
    assert all(theme and "|" not in theme for theme in themes_in(f"the {text} is", language))


def test_each_theme_leads_to_just_its_comments(site):
    mixed = "The pizzas were great but we waited ages"
    site.add(mixed, "mixed", parts=[(0, 21, "positive"), (22, 40, "negative")])
    site.add("Great pizza", "positive")
    site.add("Viel zu langsam", language="de")
    site.add("Slow, a long time ago", days_ago=40)
    site.add("Slow, or is it?", "uncertain")
    for place in ("left", "right"):
        site.add(f"The ticket machine on the {place} is broken")
    links = re.findall(
        r'(?s)class="theme" href="(.*?)">.*?<b>(.*?)</b>.*?count">(\d+)', site.page("/")
    )
    assert [link[1:] for link in links] == [("Ticket machine", "2"), (SPEED, "2"), ("Pizza", "2")]
    for address, *_ in links:
        assert site.page(html.unescape(address)).count("<article") == 2


def test_broad_themes_leave_room_for_particular_things(site):
    add_many(
        site,
        "Rude slow dirty loud overpriced bland stuffy cramped wifi parking bill",
        "negative",
        5,
    )
    add_many(site, "The lids are useless", "negative", 2)
    complaints = make_overview(site.store, Selection()).themes["negative"]
    assert (len(complaints.main), complaints.more[-1].name) == (6, "lids")


def test_a_period_before_that_is_only_partly_known_says_how_long_it_is(site):
    for age in (0, 30, 32):
        site.add("Bad", days_ago=age)
    assert "2 in the 3 days before" in words_of(site.page("/"))


def test_a_digest_leaves_out_the_future_and_refuses_to_be_empty(cli, tmp_path):
    scored, rows = tmp_path / "scored.csv", "date,text,sentiment\n2062-01-01,Typo,negative\n"
    command = "digest", scored, "--out", tmp_path / "digest.html", "--days", 10**9
    scored.write_text(rows)
    assert "has no comments" in cli(*command).err
    scored.write_text(f"{rows}2020-01-01,Fine,positive\n")
    assert "left out 1 dated in the future" in cli(*command).err


def test_many_comments_are_sampled_from_the_whole_period(site, monkeypatch):
    monkeypatch.setattr(ranking, "MAX_COMMENTS_READ", 200)
    add_many(site, "Too slow", "negative", 600, days_ago=9)
    add_many(site, "Too loud", "negative", 300)
    slow, loud = make_overview(site.store, Selection()).themes["negative"].main
    assert (slow.name, slow.count, loud.count) == (
        SPEED,
        pytest.approx(600, 0.15),
        pytest.approx(300, 0.25),
    )


@pytest.mark.parametrize(
    ("now", "before", "change"),
    [
        ((2, 4), (0, 4), 0),
        ((30, 100), (22, 100), 0),
        ((56, 70), (48, 80), 1),
        ((0, 10), (5, 10), -1),
        ((5, 5), (0, 0), 0),
    ],
)
def test_only_a_change_beyond_chance_counts(now, before, change):
    assert Share(*now).change_from(Share(*before)) == change


def test_few_comments_get_no_percentage_and_many_are_compared(site):
    add_many(site, "Bad", "negative", 2)
    add_many(site, "Good", "positive", 1)
    add_many(site, "Hmm", "uncertain", 5)
    assert "Complaints 2 of 3 too few for a percentage" in words_of(site.page("/"))
    add_many(site, "So-so", "mixed", 17, days_ago=6)
    add_many(site, "Good", "positive", 40, days_ago=7)
    add_many(site, "Too old to compare", "negative", 40, days_ago=14)
    said = words_of(site.page("/", days=7))
    assert "Comments 25 40 in the 7 days before" in said
    assert "Complaints 95% likely 76–99% ▲ up from 0%" in said


@pytest.mark.parametrize(
    ("days", "unit"), [(30, "day"), (90, "week"), (900, "month"), (9000, "year")]
)
def test_the_columns_cover_the_period(site, days, unit):
    site.add("First", days_ago=days - 1)
    site.add("Last")
    timeline = make_overview(site.store, Selection()).counts
    assert timeline.unit == unit
    assert sum((last - first).days + 1 for first, last, _ in timeline.columns) == days
    assert sum(group.total for *_, group in timeline.columns) == 2


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_digest_shows_a_scored_file(cli, tmp_path, suffix):
    texts = ["Great coffee, but the toilets were filthy"] * 2 + ["<b>We loved it</b>", ""]
    days = [date(2020, 1, 1) + timedelta(10 * n) for n in range(4)]
    rows = (
        f'{day},Crew {"A" * 90 * (day.day > 1)},"{text}"'
        for day, text in zip(days, texts, strict=True)
    )
    (file := tmp_path / "in.csv").write_text("\n".join(["Date,Team,Review", *rows]))
    scored, page = tmp_path / f"scored.{suffix}", tmp_path / "digest.html"
    assert "score it first" in cli("digest", file, "--out", page).err
    cli("predict", "--file", file, "--parts", "--out", scored)
    assert (
        "comments: 3; with a complaint: 2 of 3"
        in cli("digest", scored, "--out", page, "--by", "team").out
    )
    complaints, praise = words_of(text := page.read_text()).split("What people praise")
    assert ("Toilets 2" in complaints, "Coffee and tea 2" in praise, "Toilets" in praise) == (
        True,
        True,
        False,
    )
    assert "By Team" in praise
    assert not re.search('<script|<b>We|href="(?!data:)', text)
    if suffix == "csv":
        overflow = "page.documentElement.scrollWidth - page.documentElement.clientWidth"
        assert on_phone_and_laptop(page, overflow) == [0, 0]
    cli("digest", scored, "--out", page, "--force", "--days", 10)
    assert "Comments 1 1 in the 10 days before" in words_of(page.read_text())
