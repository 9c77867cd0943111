"""Scoring in several processes: by `predict --file`, and by a user's own engine."""

import os
import pickle
import re
import subprocess
import sys
from itertools import count, islice
from pathlib import Path

import pytest

from edgesent import EdgesentError, scoring
from edgesent.parallel import parallel_map

MANUAL = Path(__file__).parents[2] / "docs" / "classifying.md"
TEXTS = ["We loved it", "Das Essen war schrecklich", "", "Очень вкусно", "Great food. Rude staff."]


def test_a_pickled_classifier_gives_the_same_answers(classifier):
    copy, texts = pickle.loads(pickle.dumps(classifier)), list(filter(None, TEXTS))
    assert copy.models == classifier.models
    assert pickle.loads(pickle.dumps(copy.predict_many(texts))) == classifier.predict_many(texts)


def test_the_manuals_example_for_dask_runs(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    (tmp_path / "example.py").write_text(next(block for block in blocks if "dask" in block))
    (tmp_path / "comments").mkdir()
    for name in "ab":
        (tmp_path / f"comments/{name}.txt").write_text("\n".join(TEXTS[:4]), "utf-8")
    printed = subprocess.check_output([sys.executable, "example.py"], cwd=tmp_path, text=True)
    assert printed == "[('negative', 2), ('positive', 2), ('unsure', 4)]\n"


def test_workers_give_the_file_that_one_process_gives(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "TEXTS_AT_ONCE", 7)
    rows = (f"{number},{TEXTS[number % len(TEXTS)]}\n" for number in range(150))
    (source := tmp_path / "in.csv").write_text("id,text\n" + "".join(rows), "utf-8")
    for jobs in 1, 2:
        out = tmp_path / f"{jobs}.csv"
        done = cli("predict", "--file", source, "--out", out, "--parts", "--jobs", jobs)
        assert (done.status, "XNNPACK" in done.err) == (0, False)
    assert (tmp_path / "2.csv").read_bytes() == (tmp_path / "1.csv").read_bytes()


def test_tasks_are_taken_only_as_results_are():
    tasks = count()
    assert list(islice(parallel_map(str, tasks, 1), 20)) == [*map(str, range(20))]
    assert next(tasks) < 25


def test_a_worker_that_dies_gives_an_error():
    with pytest.raises(EdgesentError, match="worker process died"):
        list(parallel_map(os._exit, [1], 1))
