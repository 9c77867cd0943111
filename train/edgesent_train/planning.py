"""The choices that `build` makes, so that its user need not."""

import logging
from dataclasses import replace

from edgesent.labels import FOUR_SENTIMENTS, SENTIMENTS
from edgesent.modelfile import ModelFile
from edgesent.tokenizer import split_words
from edgesent_train.adapting import initialization_from, matching_outputs, settings_to_adapt
from edgesent_train.corpus import Corpus
from edgesent_train.initialization import Initialization
from edgesent_train.run import Run
from edgesent_train.settings import Settings, Shape
from edgesent_train.task import Task

log = logging.getLogger(__name__)

# Near the shipped models' shape, and so their size and speed.
_NEW_SHAPE = Shape(n=48, k=17, depth=2, embedding=48, vocabulary=12_000, window=3, stride=3)
_FROM_SCRATCH = Settings(batch_rows=64, learning_rate=0.006, perturbation=0, balance=1.0)
# About a minute and a half of work.
_TRAINING_BUDGET_WORDS = 4_000_000
_MIN_EPOCHS, _MAX_EPOCHS = 2, 8
# At 500 and 2,500 rows of topics, a fine-tuned network added nothing to the bag of words.
_MIN_ROWS_TO_FINE_TUNE_ON_TOPICS = 10_000


def plan_training(
    corpus: Corpus, parent: Run | None, architecture: str | None, epochs: int | None, seed: int
) -> tuple[Settings, Initialization]:
    if parent:
        settings, initial = settings_to_adapt(parent.settings), initialization_from(parent, corpus)
    else:
        shape = replace(_NEW_SHAPE, arch=architecture or _NEW_SHAPE.arch)
        settings, initial = shape.applied_to(_FROM_SCRATCH), Initialization()
    if parent and _stays_frozen(parent, corpus):
        log.info("the labels are topics, so only the word weights and the last layer are trained")
        epochs = 0
    elif not epochs:
        words = sum(len(split_words(text)) for text in corpus.train.texts)
        epochs = min(max(_TRAINING_BUDGET_WORDS // words, _MIN_EPOCHS), _MAX_EPOCHS)
    return replace(settings, epochs=epochs, decay=True, keep_last=bool(parent), seed=seed), initial


def plan_correcting(parent: Run, file: ModelFile, seed: int) -> tuple[Settings, Initialization]:
    """`file` is the parent's model. The new one keeps its vocabulary and its calibration."""
    outputs = matching_outputs(FOUR_SENTIMENTS, parent.labels)
    assert outputs
    weights = parent.weights_to_export().with_outputs(outputs)
    settings = replace(
        parent.settings,
        units=tuple(layer.units for layer in weights.layers),
        embedding_width=weights.embedding.shape[1],
        epochs=1,
        batch_rows=128,
        learning_rate=0.002,
        decay=True,
        dropout=0,
        token_dropout=0,
        perturbation=0,
        balance=0,
        seed=seed,
    )
    calibration = {"temperature": file.metadata.temperature, "threshold": file.metadata.threshold}
    pieces = parent.tokenizer().pieces
    return settings, Initialization(parent.name, pieces, weights=weights, calibration=calibration)


def _stays_frozen(parent: Run, corpus: Corpus) -> bool:
    """A frozen network still recognizes praise, which a model of complaints has to refuse."""
    if corpus.task is Task.SENTIMENT or not matching_outputs(SENTIMENTS, parent.labels):
        return False
    return corpus.task is Task.COMPLAINTS or len(corpus.train) < _MIN_ROWS_TO_FINE_TUNE_ON_TOPICS
