"""What `build` makes of a file, before it trains: its languages, and whether it is corrections."""

import pytest

from edgesent.labels import FOUR_SENTIMENTS
from edgesent.tables import ReadOptions
from edgesent_train.task import Task
from edgesent_workflows.preparing import prepare
from support.corpora import write_json_lines

# A complaint, and praise.
TEXTS = {
    "en": ("The food was cold and the waiter was rude", "The staff were very kind and helpful"),
    "de": ("Das Essen war kalt und der Kellner unfreundlich", "Wir sind mit allem sehr zufrieden"),
    "fr": ("Le service est lent et la chambre était sale", "Un accueil très aimable, merci à vous"),
    "zh": ("服务太差了，菜也是凉的", "味道很好，我们非常满意"),
    "it": ("Il cibo era freddo e il cameriere scortese", "Siamo molto contenti del soggiorno"),
    "short de": ("sehr schlecht", "wirklich lecker"),
}


@pytest.fixture
def job(tmp_path):
    def make(counts, labels=("negative", "positive"), name="a", parent=None, corrections=None):
        rows = [
            {"text": f"{TEXTS[language][n % 2]} {n}", "label": labels[n % len(labels)]}
            for language, count in counts.items()
            for n in range(count)
        ]
        path = write_json_lines(tmp_path / f"{name}.jsonl", rows)
        return prepare(str(path), ReadOptions(), parent, False, corrections, 0)

    return make


def rows_of(corpus):
    return len(corpus.train) + len(corpus.dev) + len(corpus.test)


@pytest.mark.parametrize(
    ("counts", "parent", "start", "languages", "rows", "note"),
    [
        ({"en": 60}, None, "en", ("en",), 60, None),
        ({"zh": 60}, None, "zh", ("zh",), 60, None),
        ({"de": 60}, None, "multi", ("de",), 60, None),
        ({"short de": 60}, None, "multi", ("de",), 60, None),
        ({"it": 60}, None, None, ("it",), 60, None),
        ({"en": 99, "de": 1}, None, "en", ("en",), 100, None),
        ({"en": 50, "de": 40, "fr": 30}, None, "multi", ("de", "fr"), 70, "--from en"),
        (
            {"en": 60, "de": 40},
            "de",
            "multi",
            ("de",),
            40,
            "60 of your rows are in the language en",
        ),
        ({"en": 60, "it": 20}, None, "en", ("en",), 60, "a file of their own"),
    ],
)
def test_the_language_chooses_the_start(job, counts, parent, start, languages, rows, note):
    made = job(counts, parent=parent, corrections=False)
    assert (made.start and made.start.name, made.corpus.languages) == (start, languages)
    assert rows_of(made.corpus) == rows
    assert [note in each for each in made.notes] == [True] * bool(note)


def test_a_model_of_topics_is_for_every_language_of_its_file(job):
    made = job({"en": 60, "de": 40}, labels=("food", "staff"))
    assert (made.corpus.languages, rows_of(made.corpus)) == (("en", "de"), 100)


@pytest.mark.parametrize(
    ("rows", "labels", "name", "expected"),
    [
        (600, ("negative", "positive"), "corrections (2)", True),
        (60, ("positive", "negative"), "mostly mistakes", True),
        (10, ("negative", "positive"), "too few to split", True),
        (60, ("Negative",), "one label", True),
        (60, ("negative", "positive"), "a sample", False),
        (600, ("positive", "negative"), "plenty", False),
        (60, ("food", "staff"), "corrections", False),
    ],
)
def test_corrections_are_recognized(job, rows, labels, name, expected):
    corpus = job({"en": rows}, labels, name).corpus
    assert (corpus.task is Task.CORRECTIONS) == expected == (corpus.classes == FOUR_SENTIMENTS)


def test_no_correction_is_left_out_without_a_word(job):
    made = job({"de": 40, "fr": 1, "en": 1}, name="corrections")
    assert (made.corpus.languages, len(made.corpus.train)) == (("de", "fr"), 41)
    assert "1 of your rows is in the language en" in made.notes[0]
