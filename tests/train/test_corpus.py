import os
import subprocess

import datasets
import pytest

from edgesent import DataError
from edgesent.tables import ReadOptions
from edgesent_train import hub
from edgesent_train.corpus import load_corpus
from edgesent_train.sources import load_test_examples
from support.corpora import SENTIMENT_WORDS, make_reviews, write_json_lines
from support.tools import EDGESENT

ROWS = list(make_reviews(SENTIMENT_WORDS, 100))


def load(path, seed=0):
    return load_corpus(str(path), ReadOptions(), seed)


def test_a_repeated_text_stays_on_one_side_of_the_split(tmp_path):
    shouted = [{**row, "text": row["text"].upper()} for row in ROWS]
    path = write_json_lines(tmp_path / "all.jsonl", ROWS + shouted)
    corpus = load(path)
    assert (len(corpus.train), len(corpus.dev)) == (180, 20)
    assert not {t.lower() for t in corpus.train.texts} & {t.lower() for t in corpus.dev.texts}
    assert set(corpus.dev.labels) == {"negative", "positive"}
    assert load(path).dev == corpus.dev != load(path, seed=1).dev


def test_test_rows_are_neither_trained_nor_chosen_on(tmp_path):
    write_json_lines(tmp_path / "train.jsonl", ROWS)
    write_json_lines(tmp_path / "test.jsonl", ROWS[:30])
    corpus = load(tmp_path)
    assert sorted(corpus.train.texts + corpus.dev.texts) == sorted(r["text"] for r in ROWS[30:])
    assert load_test_examples(str(tmp_path), ReadOptions()).texts == corpus.test.texts


def test_hidden_test_labels_in_a_folder_are_not_read_as_negative(tmp_path):
    write_json_lines(tmp_path / "train.jsonl", ROWS[:80])
    write_json_lines(tmp_path / "dev.jsonl", ROWS[80:90])
    write_json_lines(tmp_path / "test.jsonl", [{**row, "label": -1} for row in ROWS[90:]])
    assert not load(tmp_path).test
    assert load_test_examples(str(tmp_path), ReadOptions()).texts[0] == ROWS[80]["text"]


def test_a_test_split_without_labels_does_not_borrow_another_column(tmp_path):
    rows = [{**row, "verified": number % 2} for number, row in enumerate(ROWS)]
    write_json_lines(tmp_path / "train.jsonl", rows[:80])
    write_json_lines(
        tmp_path / "test.jsonl",
        [{"text": row["text"], "verified": row["verified"]} for row in rows[80:]],
    )
    assert not load_corpus(str(tmp_path), ReadOptions(label_column="label"), 0).test
    with pytest.raises(DataError, match="no labelled test or dev split"):
        load_test_examples(str(tmp_path), ReadOptions())


def test_a_file_of_hidden_labels_is_not_scored(tmp_path):
    path = write_json_lines(tmp_path / "a.jsonl", [{**row, "label": -1} for row in ROWS])
    with pytest.raises(DataError, match="labels are hidden"):
        load_test_examples(str(path), ReadOptions())


def test_a_dev_split_that_copies_the_test_split_is_replaced(tmp_path):
    for split, rows in {"train": ROWS[:80], "dev": ROWS[80:], "test": ROWS[80:]}.items():
        write_json_lines(tmp_path / f"{split}.jsonl", rows)
    corpus = load(tmp_path)
    assert corpus.dev
    assert not set(corpus.dev.texts) & set(corpus.test.texts)


def test_a_label_with_one_text_is_named(tmp_path):
    path = write_json_lines(tmp_path / "a.jsonl", [*ROWS, {"text": "fine", "label": "postive"}])
    with pytest.raises(DataError, match="'postive' has too few"):
        load(path)


@pytest.mark.parametrize("data", ["feedback.csv", "exports/feedback.csv", "a/b/c", "sst3"])
def test_a_mistyped_path_is_not_sent_to_the_hub(data):
    with pytest.raises(DataError, match="no file or folder"):
        load(data)


def save_dataset(folder, label_type, **splits):
    folder.mkdir()
    features = datasets.Features(sentence=datasets.Value("string"), label=label_type)
    for split, labels in splits.items():
        rows = {"sentence": [f"{split} {n}" for n in range(len(labels))], "label": labels}
        datasets.Dataset.from_dict(rows, features).to_parquet(folder / f"{split}.parquet")
    return str(folder)


def test_sst2_takes_its_test_labels_from_the_second_source(tmp_path, monkeypatch):
    named = datasets.ClassLabel(names=["negative", "positive"])
    official = save_dataset(tmp_path / "a", named, train=[0, 1, 1], validation=[1], test=[-1, -1])
    labelled = save_dataset(tmp_path / "b", datasets.Value("int64"), train=[1], test=[1, 0])
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setitem(hub.SHORT_NAMES, "sst2", (official, labelled))
    corpus = load("sst2")
    assert corpus.train.labels == ["negative", "positive", "positive"]
    assert corpus.dev.texts == ["validation 0"]
    assert corpus.test.labels == ["positive", "negative"]


def test_a_hub_out_of_reach_is_one_clear_line(tmp_path):
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache")}
    command = [*EDGESENT, "train", "sst2", "--out", "run"]
    done = subprocess.run(command, cwd=tmp_path, env=offline, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("edgesent: error: cannot load the dataset 'stanfordnlp/sst2'")
    assert done.stderr.count("\n") == 1
    assert not (tmp_path / "run").exists()
