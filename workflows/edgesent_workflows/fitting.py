"""The two ways in which `build` makes a model: from labelled rows, or from corrections."""

import logging
from dataclasses import dataclass
from pathlib import Path

from edgesent.classifier import Classifier
from edgesent.modelfile import ModelFile
from edgesent.prediction import Prediction
from edgesent_convert.export import export, with_weights
from edgesent_train.corpus import Corpus
from edgesent_train.heads import add_bag_of_words, fit_frozen
from edgesent_train.planning import plan_correcting, plan_training
from edgesent_train.run import Run

log = logging.getLogger(__name__)

_FOLDS = 4


@dataclass(frozen=True)
class Target:
    name: str
    model_path: Path
    run_folder: Path


@dataclass(frozen=True)
class Fitted:
    model: Classifier
    predictions: list[Prediction]
    """For rows that it had not learned: the test rows, or the corrections by cross-validation."""


def fit_rows(
    corpus: Corpus,
    start: Run | None,
    target: Target,
    *,
    architecture: str | None,
    epochs: int | None,
    seed: int,
) -> Fitted:
    settings, initial = plan_training(corpus, start, architecture, epochs, seed)
    run = Run.start(target.run_folder, corpus, settings, initial)
    if start and not settings.epochs:
        fit_frozen(run, corpus, start)
    else:
        from edgesent_train.train import fit  # TensorFlow takes seconds to import

        fit(run, corpus)
    add_bag_of_words(run, corpus)
    log.info("converting and verifying")
    model = Classifier(export(run, target.model_path, name=target.name))
    return Fitted(model, model.predict_many(corpus.test.texts))


def fit_corrections(
    corpus: Corpus, start: Run, target: Target, *, parent_file: ModelFile, seed: int
) -> Fitted:
    from edgesent_train.correcting import Corrector

    run = Run.start(target.run_folder, corpus, *plan_correcting(start, parent_file, seed))
    corrector, texts = Corrector(run, corpus), corpus.train.texts
    run.save_weights([], corrector.fit())
    file = export(run, target.model_path, name=target.name)

    log.info("testing by cross-validation")
    predictions: dict[int, Prediction] = {}
    for fold in range(min(_FOLDS, len(texts))):
        rows = range(fold, len(texts), _FOLDS)
        model = Classifier(with_weights(file, corrector.fit(held_out=rows)))
        predictions.update(zip(rows, model.predict_many(texts[fold::_FOLDS]), strict=True))
    return Fitted(Classifier(file), [predictions[row] for row in range(len(texts))])
