"""Runs `edgesent build` on three tasks that the shipped models never saw, beside fastText."""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import orjson

from edgesent.examples import Examples, read_examples
from edgesent.files import write_atomically, write_json
from edgesent.labels import class_indices
from edgesent.metrics import evaluate
from edgesent.tables import ReadOptions
from edgesent_bench.peers import fasttext
from edgesent_bench.records import RECORDS
from edgesent_train.corpus import identity, load_corpus
from edgesent_workflows import build
from recipes.steps import run

_SIZES, _MAX_TEST_ROWS = (500, 2500), 2500
_FASTTEXT_EPOCHS = (5, 25, 100)
_STARS = {"1": "negative", "2": "negative", "3": "neutral", "4": "positive", "5": "positive"}


def recipe(arguments: argparse.Namespace) -> None:
    clothing = read_examples(arguments.clothing, ReadOptions("Review Text", "Rating"))
    tasks = {
        "clothing": Examples(clothing.texts, [_STARS[stars] for stars in clothing.labels]),
        "tweets": read_examples(arguments.tweets, ReadOptions()),
        "hotels": read_examples(arguments.hotels, ReadOptions()),
    }
    record = {
        task: {
            str(size): _try(examples, size, arguments.work / f"{task}-{size}") for size in _SIZES
        }
        for task, examples in tasks.items()
    }
    write_json(RECORDS / "adapting.json", record)


def write_splits(
    folder: Path, train: Sequence[tuple[str, str]], test: Sequence[tuple[str, str]]
) -> Path:
    for split, rows in {"train": train, "test": test}.items():
        lines = (orjson.dumps({"text": text, "label": label}) for text, label in rows)
        write_atomically(folder / "data" / f"{split}.jsonl", b"\n".join(lines))
    return folder / "data"


def _try(examples: Examples, size: int, folder: Path) -> dict[str, float]:
    """Each method's macro-F1. The dev rows come out of `size`."""
    pairs = zip(examples.texts, examples.labels, strict=True)
    rows = list({identity(text): (text, label) for text, label in pairs}.values())
    random.Random(0).shuffle(rows)
    tested = min(_MAX_TEST_ROWS, len(rows) - max(_SIZES))
    data = write_splits(folder, rows[tested:][:size], rows[:tested])
    results = build(data, folder / "built", force=True).report.results
    figures = {result.name: result.macro_f1 for result in results}
    figures["fastText"] = _fasttext(data, folder)
    return {"test rows": tested} | {name: round(f1, 4) for name, f1 in figures.items()}


def _fasttext(data: Path, folder: Path) -> float:
    corpus = load_corpus(str(data), ReadOptions(), seed=0)

    def macro_f1(model: object, rows: Examples) -> float:
        answers = np.eye(len(corpus.classes))[[fasttext.answer(model, text) for text in rows.texts]]
        return evaluate(
            class_indices(rows.labels, corpus.classes), answers, corpus.classes
        ).macro_f1

    models = (fasttext.train(corpus.train, folder, epochs)[0] for epochs in _FASTTEXT_EPOCHS)
    return macro_f1(max(models, key=lambda model: macro_f1(model, corpus.dev)), corpus.test)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m recipes.adapting", description=__doc__)
    for name, source in {
        "clothing": "Womens Clothing E-Commerce Reviews.csv (Kaggle, nicapotato)",
        "tweets": "VADER's rated tweets (Hutto and Gilbert 2014), as text and label",
        "hotels": "ChnSentiCorp_htl_all.csv (Tan Songbo, through ChineseNlpCorpus)",
    }.items():
        parser.add_argument(f"--{name}", type=Path, required=True, metavar="FILE", help=source)
    parser.add_argument("--work", type=Path, default=Path("runs", "adapting"), metavar="DIR")
    run(parser, recipe)
