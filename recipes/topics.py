"""Runs `build` on topic tasks, and sends the models texts that belong to none of their topics."""

import argparse
import gzip
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

import orjson

from edgesent import Classifier
from edgesent.files import write_json
from edgesent_bench.records import RECORDS
from edgesent_workflows import build
from edgesent_workflows.report.figures import BASELINE
from recipes.adapting import write_splits
from recipes.steps import parser_for, run

_CREDITS = {
    "clinc150": "CLINC150 (Larson et al. 2019), as all.jsonl.gz with text and intent",
    "oats": "OATS (Chebolu et al. 2024), as train.jsonl.gz with text, label, subject and opinions",
    "m_absa": "M-ABSA, as en/train.jsonl.gz and zh/train.jsonl.gz with the same fields",
}
_SEED, _MAX_TEST_ROWS, _MAX_OTHER_TEXTS = 2, 1000, 1000

_Task = tuple[str, int, dict[str, str], list[str]]
"""A name, the number of rows to build from, each text's topic, and texts of no topic."""


def recipe(arguments: argparse.Namespace) -> None:
    record = {}
    for name, size, topics, others in _tasks(arguments.data):
        folder, rows = arguments.work / f"{name}-{size}", list(topics.items())
        random.Random(_SEED).shuffle(rows)
        data = write_splits(folder, rows[:size], rows[size:][:_MAX_TEST_ROWS])
        built = build(data, folder / "built", force=True)
        own, *alternatives = built.report.results
        figures = {
            "test rows": own.rows,
            "build": own.macro_f1,
            "TF-IDF": next(each.macro_f1 for each in alternatives if each.name == BASELINE),
            "uncertain": built.report.uncertain_share,
        }
        if others:
            sample = random.Random(_SEED).sample(others, _MAX_OTHER_TEXTS)
            answers = Classifier.load(built.model_path).predict_many(sample)
            figures["uncertain of others"] = mean(answer.uncertain for answer in answers)
        record[f"{name}, {size} rows"] = {key: round(value, 4) for key, value in figures.items()}
        write_json(RECORDS / "topics.json", record)


def _tasks(data: Path) -> Iterator[_Task]:
    requests = {row["text"]: row["intent"] for row in _read(data / "clinc150/all.jsonl.gz")}
    intents = sorted(set(requests.values()) - {"oos"})
    random.Random(_SEED).shuffle(intents)
    for count, size in ((10, 500), (30, 500), (30, 2500), (100, 2500)):
        known = {text: intent for text, intent in requests.items() if intent in intents[:count]}
        others = [text for text, intent in requests.items() if intent in intents[count:]]
        yield f"{count} intents", size, known, others

    reviews = _read(data / "oats/train.jsonl.gz")
    hotels = [row for row in reviews if row["subject"] == "hotel"]
    complaints, praise = (
        [row for row in reviews if row.get("label") == label] for label in ("negative", "positive")
    )
    yield "complaints", 500, _categories(complaints, 10), [row["text"] for row in praise]
    for size in (500, 2500):
        yield "hotel categories", size, _categories(hotels, 8), []
        for language in ("en", "zh"):
            rows = _read(data / f"m_absa/{language}/train.jsonl.gz")
            yield f"review categories in {language}", size, _categories(rows, 15), []


def _categories(rows: list[dict[str, Any]], count: int) -> dict[str, str]:
    """The texts that have just one category, if it is among the commonest."""
    named = {row["text"]: {name for name, _ in row.get("opinions", ())} for row in rows}
    single = {text: min(names) for text, names in named.items() if len(names) == 1}
    commonest = dict(Counter(single.values()).most_common(count))
    return {text: name for text, name in single.items() if name in commonest}


def _read(path: Path) -> list[dict[str, Any]]:
    return list(map(orjson.loads, gzip.decompress(path.read_bytes()).splitlines()))


if __name__ == "__main__":
    run(parser_for("topics", _CREDITS), recipe)
