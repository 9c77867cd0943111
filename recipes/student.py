"""From labelled data to a model file, and into the packages."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edgesent.labels import SENTIMENTS
from edgesent_train.corpus import Corpus
from edgesent_train.initialization import Initialization
from edgesent_train.run import SHIPPED, Run
from edgesent_train.settings import Settings
from edgesent_train.softlabels import SoftLabels
from recipes.sources import Language
from recipes.steps import joined, polar_examples

ROOT = Path(__file__).parents[1]
STUDENT = Settings(
    batch_rows=256,
    learning_rate=0.004,
    decay=True,
    dropout=0.15,
    token_dropout=0.03,
    perturbation=0,
)


@dataclass(frozen=True)
class DistillationData:
    corpus: Corpus
    vectors: Path
    pieces: list[str]
    """The most useful first, so that any start of the list is a vocabulary."""


def corpus_of(
    name: str, language: Language[float], tested: str, parts: Sequence[SoftLabels]
) -> Corpus:
    train, dev = (
        polar_examples(row for rows in split.values() for row in rows)
        for split in (language.train, language.dev)
    )
    test = polar_examples(language.test[tested])
    return Corpus(f"the {name} recipe", SENTIMENTS, train, dev, test, joined(*parts))


def build(data: DistillationData, settings: Settings, model: Path) -> Path:
    """From the word vectors alone. The run folder goes beside the model file."""
    from edgesent_convert.export import export

    if not model.exists():
        pieces = data.pieces[: settings.vocabulary_size]
        start = Initialization(data.vectors.name, pieces, data.vectors)
        export(trained(data, settings, start, model.with_suffix("")), model)
    return model


def trained(data: DistillationData, settings: Settings, start: Initialization, folder: Path) -> Run:
    from edgesent_train.train import fit

    run = Run.start(folder, data.corpus, settings, start)
    fit(run, data.corpus)
    return run


def ship(model: Path) -> None:
    shutil.copy(model, ROOT / "device" / "edgesent" / "models")
    shipped = SHIPPED / model.stem
    shipped.mkdir(parents=True, exist_ok=True)
    for name in ("settings.json", "tokenizer.json", "history.json"):
        shutil.copy(model.with_suffix("") / name, shipped)
    arrays = Run.open(model.with_suffix("")).weights().to_arrays()
    halved: dict[str, Any] = {name: array.astype(np.float16) for name, array in arrays.items()}
    np.savez(shipped / "weights.npz", **halved)
