"""The two steps from labelled texts to a model file, for those who make the choices themselves."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from edgesent.errors import EdgesentError
from edgesent.files import check_not_replaced, check_output_file
from edgesent.modelfile import ModelFile
from edgesent.tables import ReadOptions
from edgesent_train.adapting import initialization_from, settings_to_adapt
from edgesent_train.corpus import load_corpus
from edgesent_train.history import Epoch, best_epoch
from edgesent_train.initialization import Initialization
from edgesent_train.run import Run
from edgesent_train.settings import Settings, Shape

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class TrainResult:
    run_folder: Path
    settings: Settings
    history: list[Epoch]
    best: Epoch
    """The epoch whose weights were kept."""
    parameters: dict[str, int]


def train(
    data: AnyPath,
    out: AnyPath,
    *,
    shape: Shape | None = None,
    parent: AnyPath | None = None,
    vectors: AnyPath | None = None,
    soft_labels: Sequence[AnyPath] = (),
    epochs: int = Settings.epochs,
    seed: int = 0,
    options: ReadOptions | None = None,
) -> TrainResult:
    """Fit a network in the run folder `out`, or resume the run that is there."""
    out = Path(out)
    check_epochs(epochs)
    if parent and (shape or vectors):
        raise EdgesentError("an adapted network keeps its shape and its vectors; give neither")
    start = Run.find(os.fspath(parent)) if parent else None
    settings = (
        settings_to_adapt(start.settings) if start else (shape or Shape()).applied_to(Settings())
    )
    settings = replace(settings, epochs=epochs, seed=seed)
    if (out / "settings.json").exists():
        settings = settings.with_defaults_of(Run.open(out).settings)
    corpus = load_corpus(os.fspath(data), options or ReadOptions(), seed, [*map(Path, soft_labels)])
    initial = Initialization(Path(vectors).name, (), Path(vectors)) if vectors else Initialization()
    # TensorFlow takes seconds to import, so the inputs are checked first.
    from edgesent_train.train import fit

    run = Run.start(out, corpus, settings, initialization_from(start, corpus) if start else initial)
    history = fit(run, corpus)
    return TrainResult(out, settings, history, best_epoch(history), run.weights().parameters())


def convert(
    run_folder: AnyPath,
    out: AnyPath,
    *,
    quantization: Literal["int8", "float32"] = "int8",
    force: bool = False,
) -> ModelFile:
    """Calibrate, export and verify a run. An existing file is replaced only with `force`."""
    run, out = Run.open(Path(run_folder)), Path(out)
    if quantization not in ("int8", "float32"):
        raise EdgesentError(f"the quantization is {quantization!r}; it must be int8 or float32")
    check_not_replaced([run.folder], [out])
    check_output_file(out, force)
    from edgesent_convert.export import export

    return export(run, out, quantization)


def check_epochs(epochs: int | None) -> None:
    if epochs is not None and epochs < 1:
        raise EdgesentError(f"the number of epochs is {epochs}; it must be 1 or more")
