"""From labelled material to a model file, and into the packages."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from edgesent_train.corpus import Corpus
from edgesent_train.origin import Origin
from edgesent_train.run import SHIPPED, Run
from edgesent_train.settings import Settings

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Material:
    corpus: Corpus
    vectors: Path
    vocabulary: Callable[[int], list[str]]
    """The best pieces, up to a number."""


def build(material: Material, settings: Settings, folder: Path, name: str) -> Path:
    from edgesent_convert.export import export
    from edgesent_train.fitting import fit

    model = folder / f"{name}.tflite"
    if not model.exists():
        pieces = material.vocabulary(settings.vocabulary_size)
        origin = Origin(material.vectors.name, pieces, material.vectors)
        run = Run.start(folder / name, material.corpus, settings, origin)
        fit(run, material.corpus)
        export(run, model)
    return model


def ship(model: Path) -> None:
    shutil.copy(model, ROOT / "device" / "edgesent" / "models")
    shipped = SHIPPED / model.stem
    shipped.mkdir(parents=True, exist_ok=True)
    for name in ("settings.json", "tokenizer.json", "weights.npz", "history.json"):
        shutil.copy(model.with_suffix("") / name, shipped)
