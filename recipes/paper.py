"""Trains the paper's three networks on SST-2 from three seeds, and bundles the first pair."""

import argparse
import shutil
from dataclasses import replace
from pathlib import Path

from edgesent import modelfile
from edgesent.files import write_json
from edgesent.tables import ReadOptions
from edgesent_bench.bundled import BUNDLED_MODELS
from edgesent_bench.records import RECORDS
from edgesent_train.corpus import Corpus, load_corpus
from edgesent_train.initialization import Initialization
from edgesent_train.run import Run
from edgesent_train.settings import ARCHITECTURES, Settings, Shape
from recipes.scorecard import lead
from recipes.steps import run

_SEEDS = (0, 1, 2)


def recipe(arguments: argparse.Namespace) -> None:
    corpus = load_corpus(arguments.data, ReadOptions(), seed=0)
    models = {
        architecture: [_build(corpus, architecture, seed, arguments.work) for seed in _SEEDS]
        for architecture in ARCHITECTURES
    }
    for architecture in ("trapezoid", "normal"):
        shutil.copy(models[architecture][0], BUNDLED_MODELS / f"{architecture}.tflite")
    record = {
        "runs": {name: [_describe(model) for model in seeds] for name, seeds in models.items()},
        "trapezoid_lead": {
            other: lead(models["trapezoid"], models[other], corpus.test)
            for other in ("normal", "single")
        },
    }
    write_json(RECORDS / "paper.json", record)


def _build(corpus: Corpus, architecture: str, seed: int, work: Path) -> Path:
    from edgesent_convert.export import export
    from edgesent_train.train import fit

    model = work / f"{architecture}-{seed}.tflite"
    if not model.exists():
        settings = Shape(architecture).applied_to(replace(Settings(), seed=seed))
        training = Run.start(model.with_suffix(""), corpus, settings, Initialization())
        fit(training, corpus)
        export(training, model, name=architecture)
    return model


def _describe(model: Path) -> dict[str, object]:
    facts = modelfile.read(model).describe()
    kept = {
        key: facts[key] for key in ("model", "seed", "units", "parameters", "bytes", "held_out")
    }
    return kept | {"history": Run.open(model.with_suffix("")).history()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m recipes.paper", description=__doc__)
    parser.add_argument("--data", default="sst2", help="sst2, or a folder of its splits")
    parser.add_argument("--work", type=Path, default=Path("runs", "sst2"), metavar="DIR")
    run(parser, recipe)
