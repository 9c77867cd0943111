"""Corrects the shipped models' mistakes on subjects that they never saw, as an owner would."""

import argparse
import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from edgesent import Classifier
from edgesent.examples import read_examples
from edgesent.files import write_atomically, write_json
from edgesent.prediction import score_rows
from edgesent.tables import ReadOptions
from edgesent_bench.records import RECORDS
from edgesent_workflows import build
from recipes import feedback_data, scorecard
from recipes.feedback_data import as_typed
from recipes.sources import Labelled, Sources, Subjects, cases, labelled, split
from recipes.steps import parser_for, run

CREDITS = {
    "womens_clothing": "Women's E-Commerce Clothing Reviews (Kaggle, nicapotato)",
    "weibo2018": "dengxiuqi/weibo2018 on GitHub",
    **{
        name: feedback_data.CREDITS[name]
        for name in ("sst2", "semeval14_restaurants", "semeval14_laptops", "tweets_vader", "m_absa")
    },
}
_SIZES, _SEEN_BY_OWNER, _MAX_TEST_ROWS = (50, 200), 2600, 2500
_FIGURES = {"label_accuracy": "label right", "macro_f1": "macro-F1", "accuracy": "polarity"}


def recipe(arguments: argparse.Namespace) -> None:
    record: dict[str, Any] = {}
    for subject, language, rows, general in _subjects(arguments):
        shipped, (seen, unseen) = Classifier.load(language), split(rows, _SEEN_BY_OWNER)
        answers = shipped.predict_many(text for text, _ in seen)
        mistakes = [row for row, each in zip(seen, answers, strict=True) if each.label != row[1]]
        tests = {"own": unseen[:_MAX_TEST_ROWS], **general}
        record[subject] = {"shipped": _figures(shipped, tests)}
        for size in _SIZES:
            folder = arguments.work / f"{subject}-{size}"
            export = write_rows(mistakes[:size], folder / "corrections.csv")
            built = build(export, folder / "built", force=True)
            figures = _figures(Classifier.load(built.model_path), tests)
            changes = [
                figures[name]["label right"] - record[subject]["shipped"][name]["label right"]
                for name in general
            ]
            summary = {"mean": round(mean(changes), 4), "worst": round(min(changes), 4)}
            record[subject][f"{size} corrections"] = figures | {"general change": summary}
            write_json(RECORDS / "corrections.json", record)


def _subjects(
    arguments: argparse.Namespace,
) -> Iterator[tuple[str, str, list[Labelled], Subjects[str]]]:
    """A name, a language, the owner's rows, and the general test sets."""
    sources = Sources(arguments.data, CREDITS)
    general = {
        "films": labelled(sources.polar("sst2/test")),
        "restaurants": three_classes(sources, "semeval14_restaurants/test"),
        "laptops": three_classes(sources, "semeval14_laptops/test"),
        "m_absa": [(as_typed(text), label) for text, label in sources.named("m_absa/en/test")],
        "everyday": cases("en")["everyday"],
    }
    tweets = three_classes(sources, "tweets_vader/all")
    yield (
        "clothing",
        "en",
        three_classes(sources, "womens_clothing/all"),
        general | {"tweets": tweets},
    )
    yield "tweets", "en", tweets, general
    hotels = read_examples(arguments.hotels, ReadOptions())
    general = {
        "weibo": labelled(sources.polar("weibo2018/test")),
        "m_absa": sources.named("m_absa/zh/test"),
    }
    rated = zip(hotels.texts, map(float, hotels.labels), strict=True)
    yield "hotels", "zh", labelled(rated), general


def three_classes(sources: Sources, name: str) -> list[Labelled]:
    return labelled(sources.polar(name) + sources.neutral(name))


def write_rows(rows: Sequence[Labelled], path: Path) -> Path:
    csv.writer(text := io.StringIO()).writerows([("text", "label"), *rows])
    write_atomically(path, text.getvalue().encode())
    return path


def _figures(model: Classifier, tests: Subjects[str]) -> dict[str, dict[str, float]]:
    card = {}
    for name, rows in tests.items():
        scores = score_rows(model.predict_many(text for text, _ in rows))
        found = scorecard.figures(rows, scores, model.labels)
        card[name] = {"rows": found["rows"]} | {new: found[old] for old, new in _FIGURES.items()}
    return card


if __name__ == "__main__":
    parser = parser_for("corrections", CREDITS)
    source = "ChnSentiCorp_htl_all.csv (Tan Songbo, through ChineseNlpCorpus)"
    parser.add_argument("--hotels", type=Path, required=True, metavar="FILE", help=source)
    run(parser, recipe)
