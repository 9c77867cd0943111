"""Rebuilds the shipped model of several languages, and measures it beside its teacher."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from edgesent.files import write_json
from edgesent_bench.records import RECORDS
from edgesent_train.initialization import Initialization
from edgesent_train.run import Run
from recipes import feedback_data, languages, scorecard, zh_data
from recipes.multi_distillation import Languages, gather
from recipes.multilingual_teacher import teacher_for
from recipes.sources import Subjects
from recipes.steps import run
from recipes.student import DistillationData, ship, trained

LANGUAGES = ("de", "es", "fr", "nl", "pt")
MIN_ACCURACY_WHEN_SURE = 0.85


def recipe(arguments: Namespace) -> None:
    work, english = arguments.work, feedback_data.load(arguments.data)
    others = {code: languages.load(arguments.data, code) for code in arguments.languages}
    teacher = teacher_for(english, others | {"zh": zh_data.of(arguments)}, work / "teacher")
    model = work / "multi.tflite"
    if not model.exists():
        student(*gather(english, others, teacher, work), list(others), model)
    ship(model)
    measure(others, model, teacher)


def student(data: DistillationData, start: Initialization, codes: list[str], model: Path) -> None:
    from edgesent_convert.export import export

    settings = replace(
        Run.find("en").settings,
        vocabulary_size=len(data.pieces),
        epochs=2,
        batch_rows=512,
        learning_rate=0.005,
        dropout=0.2,
        token_dropout=0.05,
        perturbation=0.6,
    )
    run = trained(data, settings, start, model.with_suffix(""))
    export(run, model, min_accuracy=MIN_ACCURACY_WHEN_SURE, languages=codes)


def measure(others: Languages, model: Path, teacher: Path) -> None:
    """The native corpora have no test rows here, so their dev rows are reported."""
    subjects: Subjects[str] = {}
    native: Subjects[str] = {}
    for code, language in others.items():
        subjects |= {f"{code} {name}": rows for name, rows in language.test.items()}
        native |= {
            f"{code} dev {name}": rows
            for name, rows in language.dev.items()
            if name not in (*languages.TRANSLATED, "everyday")
        }
    cards = {
        "multi": scorecard.of_model(model, subjects | native, routed=True),
        "teacher": scorecard.of_teacher(teacher, native, teacher.with_suffix(".jsonl")),
    }
    write_json(RECORDS / "multi.json", cards)


if __name__ == "__main__":
    parser = zh_data.parser("multi")
    parser.add_argument("--languages", nargs="+", default=LANGUAGES, metavar="CODE")
    run(parser, recipe)
