"""Rebuilds the shipped Chinese model, and measures it."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from opencc import OpenCC

from edgesent.files import write_json
from edgesent_bench.records import RECORDS
from edgesent_train.initialization import Initialization
from edgesent_train.run import Run
from edgesent_train.settings import Shape
from recipes import scorecard, zh_data
from recipes.sources import Language
from recipes.steps import run
from recipes.student import STUDENT, DistillationData, ship, trained
from recipes.zh_distillation import gather, traditional_forms

SHAPE = Shape(n=64, k=17, depth=2, embedding=64, vocabulary=5000, window=3, stride=3)
TRAINING = replace(
    STUDENT, epochs=3, learning_rate=0.008, dropout=0.2, perturbation=0.5, keep_last=True
)
MIN_ACCURACY_WHEN_SURE = 0.9


def recipe(arguments: Namespace) -> None:
    chinese, model = zh_data.of(arguments), arguments.work / "zh.tflite"
    if not model.exists():
        data = gather(chinese, arguments.teacher, arguments.work)
        start = Initialization(data.vectors.name, data.pieces[: SHAPE.vocabulary], data.vectors)
        finish(
            data, trained(data, SHAPE.applied_to(TRAINING), start, model.with_suffix(".run")), model
        )
    ship(model)
    measure(chinese, model)


def finish(data: DistillationData, simplified: Run, model: Path) -> None:
    """Each traditional character takes the embedding of its simplified form."""
    from edgesent_convert.export import export

    weights, pieces = simplified.weights(), simplified.tokenizer().pieces
    rows = {piece: row for row, piece in enumerate(pieces)}
    rows |= {form: rows[piece] for form, piece in traditional_forms().items() if piece in rows}
    weights = replace(weights, embedding=weights.embedding[list(rows.values())])
    start = Initialization("the simplified model", list(rows), weights=weights)
    settings = replace(simplified.settings, vocabulary_size=len(rows))
    both = Run.start(model.with_suffix(""), data.corpus, settings, start)
    both.save_weights(simplified.history(), weights)
    export(both, model, min_accuracy=MIN_ACCURACY_WHEN_SURE, languages=["zh"])


def measure(chinese: Language[str], model: Path) -> None:
    convert = OpenCC("s2twp").convert
    traditional = [(convert(text), label) for text, label in chinese.test["shopping"]]
    subjects = chinese.test | {"shopping, traditional": traditional}
    write_json(RECORDS / "zh.json", {"zh": scorecard.of_model(model, subjects, routed=True)})


if __name__ == "__main__":
    parser = zh_data.parser("zh")
    parser.add_argument(
        "--teacher",
        type=Path,
        default=Path("runs/multi/teacher"),
        metavar="DIR",
        help="the teacher that recipes.multi made",
    )
    run(parser, recipe)
