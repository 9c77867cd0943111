"""From labelled material to a model file, and into the packages."""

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
from recipes.steps import as_examples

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
class Material:
    corpus: Corpus
    vectors: Path
    pieces: list[str]
    """The most useful first, so that any start of the list is a vocabulary."""


def corpus_of(name: str, language: Language, tested: str, parts: Sequence[SoftLabels]) -> Corpus:
    train, dev = (
        as_examples(row for rows in split.values() for row in rows)
        for split in (language.train, language.dev)
    )
    texts = [text for part in parts for text in part.texts]
    taught = SoftLabels(texts, np.vstack([part.scores for part in parts]))
    test = as_examples(language.test[tested])
    return Corpus(f"the {name} recipe", SENTIMENTS, train, dev, test, taught)


def build(material: Material, settings: Settings, model: Path) -> Path:
    """The run folder goes beside the model file."""
    from edgesent_convert.export import export
    from edgesent_train.train import fit

    if not model.exists():
        pieces = material.pieces[: settings.vocabulary_size]
        origin = Initialization(material.vectors.name, pieces, material.vectors)
        run = Run.start(model.with_suffix(""), material.corpus, settings, origin)
        fit(run, material.corpus)
        export(run, model)
    return model


def ship(model: Path) -> None:
    shutil.copy(model, ROOT / "device" / "edgesent" / "models")
    shipped = SHIPPED / model.stem
    shipped.mkdir(parents=True, exist_ok=True)
    for name in ("settings.json", "tokenizer.json", "history.json"):
        shutil.copy(model.with_suffix("") / name, shipped)
    arrays = Run.open(model.with_suffix("")).weights().to_arrays()
    halved: dict[str, Any] = {name: array.astype(np.float16) for name, array in arrays.items()}
    np.savez(shipped / "weights.npz", **halved)
