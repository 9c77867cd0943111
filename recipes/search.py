"""Trains each shape briefly on the English data, then measures them side by side."""

from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from edgesent.classifier import Classifier
from edgesent.files import write_json
from edgesent.prediction import score_rows
from edgesent_bench.records import RECORDS
from edgesent_bench.timing.candidates import Candidate
from edgesent_bench.timing.host import describe_machine
from edgesent_bench.timing.latency import measure
from edgesent_train.settings import Shape
from edgesent_train.softlabels import SoftLabels
from recipes import en_data, en_polarity
from recipes.steps import parser_for, polar_examples, run
from recipes.student import STUDENT, DistillationData, build

_CENTRE = Shape(n=48, k=17, embedding=48, vocabulary=14_000, window=3, stride=3)
# Those between the first and the last change one thing about it.
SHAPES = {
    "centre": _CENTRE,
    "no-window": replace(_CENTRE, window=1, stride=1),
    "window-3-stride-1": replace(_CENTRE, window=3, stride=1),
    "window-2-stride-2": replace(_CENTRE, window=2, stride=2),
    "n-32": replace(_CENTRE, n=32, k=9),
    "n-80": replace(_CENTRE, n=80),
    "k-9": replace(_CENTRE, k=9),
    "depth-2": replace(_CENTRE, depth=2),
    "embedding-24": replace(_CENTRE, embedding=24),
    "vocabulary-7000": replace(_CENTRE, vocabulary=7000),
    "shipped": en_polarity.SHAPE,
}
_TRAINING = replace(STUDENT, epochs=1)
_CHECK_ROWS, _ROUNDS = 10_000, 5


def recipe(arguments: Namespace) -> None:
    english = en_data.load(arguments.data)
    data, check = hold_out(en_polarity.gather(english, arguments.work, in_full=False))
    models = [train(data, name, arguments.work) for name in SHAPES]
    films = polar_examples(english.dev["films"])
    measured = measure([(Candidate.of_model(model), films) for model in models], _ROUNDS)
    results = list(map(asdict, measured))
    for result, shape, model in zip(results, SHAPES.values(), models, strict=True):
        classifier = Classifier.load(model)
        result["shape"] = shape
        result["dev_accuracy"] = classifier.file.describe()["held_out"]["dev"]["accuracy"]
        result["agreement"] = _agreement(classifier, check)
    write_json(RECORDS / "shapes.json", {"machine": describe_machine(), "results": results})


def hold_out(data: DistillationData) -> tuple[DistillationData, SoftLabels]:
    """The dev rows are too few to tell close shapes apart, so some of the teacher's join them."""
    taught = data.corpus.taught
    rows = list(range(len(taught)))
    corpus = replace(data.corpus, taught=taught.select(rows[_CHECK_ROWS:]))
    return replace(data, corpus=corpus), taught.select(rows[:_CHECK_ROWS])


def train(data: DistillationData, name: str, work: Path) -> Path:
    return build(data, SHAPES[name].applied_to(_TRAINING), work / "shapes" / f"{name}.tflite")


def _agreement(classifier: Classifier, check: SoftLabels) -> float:
    answers = score_rows(classifier.predict_many(check.texts)).argmax(axis=1)
    return float(np.mean(answers == check.scores.argmax(axis=1)))


if __name__ == "__main__":
    parser = parser_for("search", en_data.CREDITS)
    parser.set_defaults(work=Path("runs", "en", "polarity"))
    run(parser, recipe)
