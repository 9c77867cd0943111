import re
import shutil
import time
from types import SimpleNamespace

import pytest

from edgesent_console.languages import languages
from edgesent_console.web.rate_limit import RateLimit


def send(site, text, path="/feedback", address="192.0.2.7", **more):
    sender = {"REMOTE_ADDR": address}
    return site.visitor.post(path, data={"text": text, **more}, environ_base=sender)


def nonce(site):
    return re.search('name="nonce" value="(.*?)"', site.visitor.get("/feedback").text)[1]


def test_a_comment_is_stored_without_its_senders_address_and_is_not_shown_again(site, tmp_path):
    response = send(site, " Cold\0 soup\r\nagain\v🥶 ")
    assert site.texts() == ["Cold soup\nagain\n🥶"]
    thanks = site.visitor.get(response.location)
    assert "Thank you" in thanks.text
    assert "soup" not in thanks.text + site.visitor.get("/feedback").text
    assert "Max-Age=1;" in response.headers["Set-Cookie"]
    assert not any(
        b"192.0.2.7" in file.read_bytes() for file in tmp_path.glob("*.db*") if file.is_file()
    )


def test_sending_twice_stores_once_but_two_visitors_may_say_the_same(site):
    first, second = nonce(site), nonce(site)
    for text, shown in [("Great", first), ("Great", first), ("Great", second), ("Slow", second)]:
        assert send(site, text, nonce=shown).status_code == 303
    assert site.texts() == ["Slow", "Great", "Great"]


def test_a_repeat_with_no_nonce_is_dropped_only_for_a_while(site, monkeypatch):
    start = time.time() // 30 * 30
    for seconds in (29, 31, 120):
        monkeypatch.setattr(time, "time", lambda now=start + seconds: now)
        send(site, "Great")
    assert [comment.time - start for comment in site.comments()] == [120, 29]


@pytest.mark.parametrize(
    ("accepted", "code"),
    [
        ("de-CH, en;q=0.8", "de"),
        ("it, fr;q=0.5, pt-BR;q=0.9", "pt"),
        ("zh-TW", "zh"),
        ("ja, *", "en"),
    ],
)
def test_the_form_speaks_the_browsers_language(site, accepted, code):
    page = site.visitor.get("/feedback", headers={"Accept-Language": accepted}).text
    assert f'<html lang="{code}">' in page
    assert languages()[code].form["privacy"].format(days=365) in page


def test_every_language_has_every_sentence_and_theme():
    english = languages()["en"]
    assert len(languages()) == 7
    for language in languages().values():
        assert (language.form.keys(), language.themes.keys()) == (
            english.form.keys(),
            english.themes.keys(),
        )


def test_only_the_owner_names_places(site):
    site.post("/collect/places", add=" Bar & Grill ")
    assert "/feedback?place=Bar+%26+Grill" in site.page("/collect/sign", place="Bar & Grill")
    send(site, "One", "/feedback?place=Bar+%26+Grill")
    send(site, "Two", "/feedback?place=Invented")
    assert [comment.place for comment in site.comments()] == ["", "Bar & Grill"]


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        (" \u200b\n", 400, "a few words"),
        ("x" * 2001, 413, "at most 2000"),
        ("x" * 10**6, 413, "at most 2000"),
    ],
    ids=["blank", "long", "huge"],
)
def test_a_refusal_says_why(site, text, status, words):
    response = send(site, text)
    assert (response.status_code, site.texts()) == (status, [])
    assert words in response.text


def test_the_limit_on_length_counts_code_points(site):
    assert send(site, "😀" * 2000).status_code == 303


def test_a_flood_is_refused_with_its_text_kept_and_others_still_get_through(make_site):
    site = make_site(rate_limit=3)
    responses = [send(site, f"</textarea>{n}") for n in range(4)]
    assert [response.status_code for response in responses] == [303, 303, 303, 429]
    assert "&lt;/textarea&gt;3</textarea>" in responses[-1].text
    assert send(site, "Hello", address="192.0.2.8").status_code == 303


def test_an_allowance_comes_back_with_time(monkeypatch):
    limit, start = RateLimit(per_hour=2), time.monotonic()
    assert [limit.take("a") for _ in range(3)] == [True, True, False]
    monkeypatch.setattr(time, "monotonic", lambda: start + 1900)
    assert [limit.take("a") for _ in range(2)] == [True, False]


def test_a_full_database_refuses_until_comments_are_deleted(make_site):
    site = make_site(max_size=1)
    statuses = [send(site, f"{number}" + "😀" * 1990).status_code for number in range(140)]
    assert (statuses[100], statuses[-1]) == (303, 503)
    assert "cannot take comments" in send(site, "Hello").text
    assert "has reached 1 MB" in site.page("/")
    site.confirm("/inbox?view=all", site.post("/inbox?view=all", action="delete"))
    assert send(site, "Hello").status_code == 303


def test_a_nearly_full_disk_refuses(site, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=50 * 10**6))
    assert send(site, "Hello").status_code == 503
