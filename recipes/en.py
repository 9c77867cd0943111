"""Rebuilds the shipped English model, and measures it beside its teacher and its normal twin."""

import shutil
from argparse import Namespace
from dataclasses import replace

from edgesent.files import write_json
from edgesent_bench.bundled import BUNDLED_MODELS
from edgesent_bench.records import RECORDS
from edgesent_train.settings import Shape
from recipes import en_data, scorecard
from recipes.en_material import gather
from recipes.steps import parser_for, run
from recipes.student import STUDENT, build, ship

SHAPE = Shape(n=48, k=17, depth=2, embedding=40, vocabulary=19_000, window=3, stride=3)
TRAINING = replace(STUDENT, epochs=5, learning_rate=0.008)
_PUBLIC_TEACHER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def recipe(arguments: Namespace) -> None:
    english, work = en_data.load(arguments.data), arguments.work
    material = gather(english, work)
    model = build(material, SHAPE.applied_to(TRAINING), work / "en.tflite")
    normal = replace(SHAPE, arch="normal").applied_to(TRAINING)
    twin = build(material, normal, work / "en-normal.tflite")
    ship(model)
    shutil.copy(twin, BUNDLED_MODELS)
    cards = {
        "en": scorecard.of_model(model, english.test),
        "normal": scorecard.of_model(twin, english.test),
        "trapezoid_lead": scorecard.lead([model], [twin], material.corpus.test),
        "teacher": scorecard.of_teacher(work / "teacher", english.test, work / "teacher.jsonl"),
        _PUBLIC_TEACHER: scorecard.of_teacher(_PUBLIC_TEACHER, english.test, work / "peer.jsonl"),
    }
    write_json(RECORDS / "en.json", cards)


if __name__ == "__main__":
    run(parser_for("en", en_data.CREDITS), recipe)
