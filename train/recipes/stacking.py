"""Trains and measures the ensemble on 8:2 splits, by distinct text, of the paper's corpora."""

import random
import re
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

import orjson

from edgesent.classifier import Classifier
from edgesent.files import write_atomically, write_json
from edgesent.metrics import wilson_interval
from edgesent.tokenizer import is_blank
from edgesent_bench.results import RECORDS
from edgesent_train.corpus import identity
from recipes.sources import Rated, Sources
from recipes.steps import parser_for, run

CREDITS = {
    "imdb": "Maas et al. 2011 (stanfordnlp/imdb)",
    "weibo_senti_100k": "ChineseNlpCorpus (dirtycomputer/weibo_senti_100k)",
}
_TASKS = ("imdb", "weibo", "weibo-without-emoticons")
_EMOTICON = re.compile(r"\[[^][]{1,8}\]")
_CLAIMED = ("cnn", "bilstm", "svm", "cnn-bilstm", "three", "four")
_CLAIMS = {
    "imdb": (0.966, 0.9694, 0.8594, 0.9712, 0.9566, 0.9766),
    "weibo": (0.8688, 0.8722, 0.8027, 0.8661, 0.9397, 0.9424),
}


def recipe(arguments: Namespace) -> None:
    sources = Sources(arguments.data, CREDITS)
    for task in arguments.tasks:
        data, model, result = (arguments.work / f"{task}{end}" for end in ("", ".run", ".json"))
        test = _write_splits(_rows(sources, task), data)
        ensemble: list[str | Path] = [sys.executable, "-m", "edgesent_cli", "ensemble"]
        subprocess.run([*ensemble, "train", data, "--out", model], check=True)
        evaluating = "evaluate", data, "--model", model, "--out", result, "--force"
        subprocess.run([*ensemble, *evaluating], check=True)
        record = orjson.loads(result.read_bytes())
        record["claimed"] = dict(zip(_CLAIMED, _CLAIMS.get(task, ()), strict=False))
        if task == "imdb":
            record["device"] = _en_on_unseen(test, sources)
        write_json(RECORDS / f"ensemble-{task}.json", record)


def _rows(sources: Sources, task: str) -> list[Rated]:
    if task == "imdb":
        return sources.polar("imdb/train") + sources.polar("imdb/test")
    rows = sources.polar("weibo_senti_100k/partial")
    if task == "weibo":
        return rows
    bare = [(_EMOTICON.sub("", text), rating) for text, rating in rows]
    return [row for row in bare if not is_blank(row[0])]


def _write_splits(rows: list[Rated], folder: Path) -> list[Rated]:
    identities = [identity(text) for text, _ in rows]
    distinct = list(dict.fromkeys(identities))
    tested = set(random.Random(0).sample(distinct, len(distinct) // 5))
    splits: dict[str, list[Rated]] = {"train": [], "test": []}
    for row, same in zip(rows, identities, strict=True):
        splits["test" if same in tested else "train"].append(row)
    for name, part in splits.items():
        lines = (orjson.dumps({"text": text, "label": int(rating)}) for text, rating in part)
        write_atomically(folder / f"{name}.jsonl", b"\n".join(lines))
    return splits["test"]


def _en_on_unseen(test: list[Rated], sources: Sources) -> dict[str, object]:
    """`en` has read sentences of IMDB's train split, so only the other half counts."""
    official_test = set(sources.texts("imdb/test"))
    rows = [row for row in test if row[0] in official_test]
    answers = Classifier.load("en").predict_many(text for text, _ in rows)
    right = sum((p.label == "positive") == r for p, (_, r) in zip(answers, rows, strict=True))
    interval = wilson_interval(right, len(rows))
    return {
        "name": "en",
        "rows": len(rows),
        "accuracy": right / len(rows),
        "accuracy_interval": interval,
    }


if __name__ == "__main__":
    parser = parser_for("stacking", CREDITS)
    parser.add_argument("--tasks", nargs="+", choices=_TASKS, default=_TASKS)
    run(parser, recipe)
