"""Rebuilds the shipped Chinese model, and measures it."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from edgesent.examples import read_texts
from edgesent.files import write_json
from edgesent.tables import ReadOptions
from edgesent_bench.records import RECORDS
from edgesent_train.settings import Shape
from recipes import scorecard, zh_data
from recipes.sources import labelled
from recipes.steps import parser_for, run
from recipes.student import STUDENT, build, ship
from recipes.zh_material import gather

SHAPE = Shape(n=64, k=17, embedding=64, vocabulary=6000, window=3, stride=3)
TRAINING = replace(STUDENT, epochs=5, learning_rate=0.008, dropout=0.2, perturbation=0.5)


def recipe(arguments: Namespace) -> None:
    withheld = [text for path in arguments.withhold for text in read_texts(path, ReadOptions())]
    chinese, work = zh_data.load(arguments.data, withheld), arguments.work
    model = build(gather(chinese, work), SHAPE.applied_to(TRAINING), work / "zh.tflite")
    ship(model)
    test = {subject: labelled(rows) for subject, rows in chinese.test.items()}
    write_json(RECORDS / "zh.json", {"zh": scorecard.of_model(model, test)})


if __name__ == "__main__":
    parser = parser_for("zh", zh_data.CREDITS)
    parser.add_argument(
        "--withhold",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help="learn from no text of these files",
    )
    run(parser, recipe)
