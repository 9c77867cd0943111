import gzip
import json
from pathlib import Path

import numpy as np
import pytest

from edgesent import DataError
from edgesent.labels import FOUR_SENTIMENTS
from edgesent_train.corpus import identity
from recipes import languages, sources, zh_data
from recipes.composition import Composer
from recipes.dictionary import Dictionary
from recipes.noise import NoiseAugmenter
from recipes.scorecard import figures
from recipes.sources import NEUTRAL, Language, Sources, cases, written, written_rows

LANGUAGES = ("de", "es", "fr", "nl", "pt")


def write_corpus(path, texts):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps({"text": text, "label": at % 2}) for at, text in enumerate(texts))
    path.write_bytes(gzip.compress("\n".join(lines).encode()))


def texts_of(subjects):
    return {text for rows in subjects.values() for text, _ in rows}


def test_a_held_out_text_leaves_training_however_it_is_typed(tmp_path):
    train = {"a": [("Don’t  GO", 0), ("fine", 1), ("It opens at 9", NEUTRAL), ("kept", 1)]}
    dev, test = {"b": [("don't go", 0)]}, {"c": [("it opens at 9", NEUTRAL)]}
    language = Language.apart(Sources(tmp_path, {}), train, dev, test, ["Fine"])
    assert language.train == {"a": [("kept", 1)]}


def test_chinese_splits_share_no_text_and_leave_out_the_withheld(tmp_path):
    reviews = [f"评论{number}" for number in range(4000)]
    posts = [f"微博{number}" for number in range(1000)]
    write_corpus(tmp_path / "online_shopping_10_cats/all.jsonl.gz", reviews + reviews[:500])
    write_corpus(tmp_path / "weibo2018/train.jsonl.gz", posts)
    write_corpus(tmp_path / "weibo2018/test.jsonl.gz", posts[:50])
    chinese = zh_data.load(tmp_path, reviews[:100])
    train, dev, test = map(texts_of, (chinese.train, chinese.dev, chinese.test))
    assert len(chinese.test["shopping"]) == 800
    assert len(train) + len(dev) + len(test) == len(train | dev | test)
    assert not (train | dev) & set(reviews[:100])


def test_a_language_finds_its_corpora_and_keeps_their_dev_rows_out(tmp_path):
    write_corpus(tmp_path / "new/de/train.jsonl.gz", ["ganz neu", "Schon gesehen !"])
    write_corpus(tmp_path / "new/de/dev.jsonl.gz", ["schon gesehen!", "noch eins"])
    german = languages.load(tmp_path, "de")
    assert [text for text, _ in german.train["new"]] == ["ganz neu"]
    assert german.test["everyday"]
    assert texts_of(german.train).isdisjoint(texts_of(german.dev) | texts_of(german.test))


def test_the_dictionary_takes_its_lexicon_first_and_then_the_nearest_word():
    english = ["not", "works", *(f"gloss{letter}" for letter in "abcdefghij")]
    german = ["nicht", "funktioniert", *(f"wort{letter}" for letter in "abcdefghij")]
    vectors = dict(
        zip(english + german, [*np.eye(12), *np.eye(12)[[1, 0, *range(2, 12)]]], strict=True)
    )
    dictionary = Dictionary("de", dict.fromkeys(german, 0.1), english, vectors)
    assert dictionary.translated("Glossc doesn't works!") == "wortc nicht funktioniert !"
    assert dictionary.coverage("not zebra") == 0.5


def test_a_missing_corpus_is_named_with_its_source(tmp_path):
    with pytest.raises(DataError, match=r"all\.jsonl\.gz is missing.*ChineseNlpCorpus"):
        zh_data.load(tmp_path, [])


def test_retyped_rows_keep_their_rating():
    noise = NoiseAugmenter([("lovely", 1), ("horrid", 0), ("tuesday", NEUTRAL)])
    moods = dict(written("emoji"))
    for _ in range(100):
        text, rating = noise.paragraph(". ")
        assert (text.count("lovely") > text.count("horrid")) == rating
        text, rating = noise.with_emoji()
        word, emoji = text.split(" ", 1)
        expected = {"lovely": 1, "horrid": 0, "tuesday": moods[emoji]}[word]
        assert rating == pytest.approx(expected, abs=0.11)


@pytest.mark.parametrize("code", ["en", "zh", *LANGUAGES])
def test_composed_rows_get_the_label_of_their_pieces(code):
    rows = [("so lovely", "positive"), ("so horrid", "negative"), ("on tuesday", "neutral")]
    composer = Composer(rows, code)
    for _ in range(200):
        for text, label in (composer.joined(), composer.passage(), composer.polite()):
            kind = ("so lovely" in text) + 2 * ("so horrid" in text)
            assert label == ("neutral", "positive", "negative", "mixed")[kind]


def test_no_written_training_row_is_an_everyday_dev_or_test_row():
    names = [path.stem for path in Path(sources.__file__).with_name("written").glob("en_*.tsv")]
    train = {identity(text) for name in names for text, _ in written_rows(name)}
    dev, test = (
        {identity(text) for text, _ in rows}
        for rows in (written_rows("dev/en"), cases("en")["everyday"])
    )
    assert len(train) > 25_000
    assert not train & dev
    assert not (train | dev) & test


def test_a_mixed_answer_is_wrong_but_has_a_polarity():
    rows = [("a", "positive"), ("b", "negative"), ("c", "neutral")]
    scores = np.array([[0.1, 0, 0.2, 0.7], [0.9, 0, 0.1, 0], [0, 0.9, 0.1, 0]])
    found = figures(rows, scores, FOUR_SENTIMENTS)
    assert (found["accuracy"], found["polar_label_accuracy"]) == (1, 0.5)
    assert (found["complaints_found"], found["others_left_alone"]) == (1, 0.5)
