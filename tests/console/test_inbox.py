import html
import re
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgesent.examples import read_examples
from edgesent.tables import ReadOptions

MIXED = "😀😀 Great coffee, but the toilets were filthy"
PARTS = [(0, 16, "positive"), (17, 44, "negative")]


def shown(site, path="/inbox", **query):
    texts = re.findall(r'<p class="text".*?>(.*?)</p>', site.page(path, **query), re.DOTALL)
    return [html.unescape(re.sub("</?mark.*?>", "*", text)) for text in texts]


def test_the_inbox_holds_open_complaints_with_the_complaining_part_marked(site):
    site.add("Lovely", "positive")
    site.add("Hmm", "uncertain")
    site.add("Old news", is_done=True)
    site.add(MIXED, "mixed", parts=PARTS)
    assert shown(site) == ["😀😀 Great coffee, *but the toilets were filthy*"]
    assert shown(site, view="uncertain") == ["Hmm"]
    assert len(shown(site, view="all")) == 4


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("CAFE", [0]),
        ("trÈs café", [0]),
        ("strasse", [1]),
        ("好喝", [2]),
        ("%", [3]),
        ("_", []),
        ("don’t", [3]),
    ],
)
def test_search_ignores_case_and_accents_and_has_no_wildcards(site, search, found):
    texts = ["Très bon Café", "Laute Straße", "咖啡很好喝", "I don't tip 100%"]
    for text in texts:
        site.add(text, "neutral")
    assert shown(site, view="all", search=search) == [texts[at] for at in found]


def test_filters_and_pages_cover_each_comment_once(site):
    for number in range(45):
        site.add(f"{number}", "neutral", days_ago=number, place="Bar" * (number % 2))
    older = html.unescape(re.search('href="([^"]*)">Older', site.page("/inbox?view=all"))[1])
    assert shown(site, view="all") + shown(site, older) == [f"{n}" for n in range(45)]
    period = {"first": date.today() - timedelta(4), "last": date.today() - timedelta(1)}
    assert shown(site, view="all", place="Bar", **period) == ["1", "3"]
    assert shown(site, view="all", place=" ", **period) == ["2", "4"]


def test_acting_on_all_takes_only_the_number_that_was_agreed_to(site):
    site.add("Praise", "positive")
    site.add("Seen")
    question = site.post("/inbox", action="done")
    assert "Mark 1 comment as dealt with?" in question.text
    site.add("Came later")
    site.confirm("/inbox", question)
    assert shown(site) == ["*Came later*"]

    question = site.post("/inbox", action="delete")
    site.add("Older, but labelled only now", days_ago=1)
    question = site.confirm("/inbox", question)
    assert "Delete 2 comments?" in question.text
    site.confirm("/inbox", question)
    assert site.texts() == ["Seen", "Praise"]


def test_a_correction_changes_the_label_and_themes_and_can_be_taken_back(site):
    comments = [site.add(MIXED, "mixed", parts=PARTS) for _ in range(2)]
    for comment in comments:
        site.post(f"/inbox/{comment.id}", label="positive")
    assert shown(site) == shown(site, view="all", theme="Toilets", side="negative") == []
    assert shown(site, view="all", theme="Toilets", side="positive") == [f"*{MIXED}*"] * 2
    site.post(f"/inbox/{comments[0].id}", label="")
    assert site.comments()[1] == comments[0]
    assert site.post(f"/inbox/{comments[0].id}", label="splendid").status_code == 400


def test_exports_hold_no_formula_and_build_reads_the_corrections_as_written(site, tmp_path):
    texts = ['=HYPERLINK("x")', "- cold,\n- late", "很好", "@all; fine"]
    labels = ["neutral", "negative", "positive", "mixed"]
    for text, label in zip(texts, labels, strict=True):
        site.post(f"/inbox/{site.add(text, 'uncertain', place='+Bar').id}", label=label)
    site.add("Not corrected")
    for path in ("/corrections.csv", "/inbox/comments.csv?view=all"):
        assert not re.search(r'(?:\r\n|,)"?[-+=@]', site.page(path))
    (file := tmp_path / "corrections.csv").write_bytes(site.owner.get("/corrections.csv").data)
    examples = read_examples(file, ReadOptions())
    assert (examples.texts[::-1], examples.labels[::-1]) == (texts, labels)


def test_visitors_text_stays_text_on_every_page(site):
    markup = '"><script>x</script>'
    site.store.add_place(markup)
    for place in (markup, markup, "Bar"):
        site.add(f"{markup} slow", place=place, language="en" if place == markup else markup)
    for path in ("/", "/inbox", "/collect", "/collect/sign", "/feedback"):
        page = site.page(path, **dict.fromkeys(("place", "search", "theme", "source"), markup))
        assert "<script>" not in page + site.page(path)
        assert "&lt;script&gt;" in page


@settings(max_examples=60)
@given(
    st.sampled_from(["/", "/inbox", "/inbox/comments.csv", "/feedback"]),
    st.dictionaries(
        st.sampled_from(["view", "search", "first", "last", "before", "days", "theme", "lang"]),
        st.text() | st.integers().map(str) | st.dates().map(str),
    ),
)
def test_no_address_breaks_a_page(site, path, query):
    assert site.owner.get(path, query_string=query).status_code in (200, 404)
