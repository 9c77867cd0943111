"""Rebuilds the shipped English model, and measures it beside its teacher and its normal twin."""

import shutil
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from edgesent.files import write_json
from edgesent_bench.bundled import BUNDLED_MODELS
from edgesent_bench.records import RECORDS
from edgesent_train.initialization import Initialization
from edgesent_train.run import Run
from edgesent_train.weights import Weights
from recipes import en_data, feedback_data, scorecard
from recipes.en_polarity import SHAPE, polarity_models
from recipes.feedback_distillation import final_data, gather, start_from
from recipes.feedback_teacher import teacher_for
from recipes.sources import Language
from recipes.steps import as_examples, parser_for, run
from recipes.student import STUDENT, DistillationData, ship, trained

VOCABULARY_SIZE = 23_500
TRAINING = replace(STUDENT, epochs=4, learning_rate=0.006, keep_last=True)
MIN_ACCURACY_WHEN_SURE = 0.87
_SHARE_OF_CHANGE = 0.85
_TEACHERS_SUBJECTS = (
    "films",
    "hard",
    "everyday",
    "dev tweets",
    "dev services",
    "dev mams",
    "dev m_absa",
)
_NAMES = {"trapezoid": "en", "normal": "en-normal"}


def recipe(arguments: Namespace) -> None:
    work = arguments.work
    parents = polarity_models(en_data.load(arguments.data), work / "polarity")
    english = feedback_data.load(arguments.data)
    teacher = teacher_for(english, work)
    data = gather(english, teacher, parents["trapezoid"], VOCABULARY_SIZE, work)
    model, twin = (
        _student(english, data, arch, parents[arch], work / f"{name}.tflite")
        for arch, name in _NAMES.items()
    )
    ship(model)
    shutil.copy(twin, BUNDLED_MODELS)
    measure(english, model, twin, teacher)


def _student(
    english: Language[str], data: DistillationData, arch: str, parent: Path, model: Path
) -> Path:
    if not model.exists():
        settings = replace(SHAPE, arch=arch, vocabulary=VOCABULARY_SIZE).applied_to(TRAINING)
        run = trained(data, settings, start_from(parent, data), model.with_suffix(".run"))
        finish(english, data, run, model)
    return model


def finish(english: Language[str], data: DistillationData, run: Run, model: Path) -> None:
    from edgesent_convert.export import export

    weights = _interpolated(run)
    start = Initialization("the distilled model", data.pieces, weights=weights)
    settings = replace(
        run.settings, epochs=1, learning_rate=0.002, dropout=0.05, token_dropout=0.01
    )
    final = trained(final_data(english, data, weights), settings, start, model.with_suffix(""))
    export(final, model, min_accuracy=MIN_ACCURACY_WHEN_SURE, languages=["en"])


def _interpolated(run: Run) -> Weights:
    """Weights that lie partway back to their start: WiSE-FT (Wortsman et al. 2022).

    That gives up a little on text like the training rows, and gains on other text.
    """
    start = Weights.from_arrays(run.initial_arrays(), run.settings.time_window)
    return start.towards(run.weights(), _SHARE_OF_CHANGE)


def measure(english: Language[str], model: Path, twin: Path, teacher: Path) -> None:
    subjects = english.test | {f"dev {name}": rows for name, rows in english.dev.items()}
    cards = {
        "en": scorecard.of_model(model, subjects),
        "normal": scorecard.of_model(twin, subjects),
        "trapezoid_lead": scorecard.lead([model], [twin], as_examples(english.test["films"])),
        "teacher": scorecard.of_teacher(
            teacher,
            {name: subjects[name] for name in _TEACHERS_SUBJECTS},
            teacher.with_suffix(".jsonl"),
        ),
    }
    write_json(RECORDS / "en.json", cards)


if __name__ == "__main__":
    run(parser_for("en", feedback_data.CREDITS), recipe)
