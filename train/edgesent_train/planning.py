"""The choices that `build` makes, so that its user need not."""

from dataclasses import replace

from edgesent.tokenizer import split_words
from edgesent_train.adapting import initialization_from, settings_to_adapt
from edgesent_train.corpus import Corpus
from edgesent_train.initialization import Initialization
from edgesent_train.run import Run
from edgesent_train.settings import Settings, Shape

# Near the shipped models' shape, and so their size and speed.
_NEW_SHAPE = Shape(n=48, k=17, depth=2, embedding=48, vocabulary=12_000, window=3, stride=3)
_FROM_SCRATCH = Settings(batch_rows=64, learning_rate=0.006, perturbation=0, balance=1.0)
# About a minute and a half of work.
_WORDS_TO_READ = 4_000_000
_MIN_EPOCHS, _MAX_EPOCHS = 2, 8


def plan_training(
    corpus: Corpus, parent: Run | None, architecture: str | None, epochs: int | None, seed: int
) -> tuple[Settings, Initialization]:
    if parent:
        settings, initial = settings_to_adapt(parent.settings), initialization_from(parent, corpus)
    else:
        shape = replace(_NEW_SHAPE, arch=architecture or _NEW_SHAPE.arch)
        settings, initial = shape.applied_to(_FROM_SCRATCH), Initialization()
    words = sum(len(split_words(text)) for text in corpus.train.texts)
    epochs = epochs or min(max(_WORDS_TO_READ // words, _MIN_EPOCHS), _MAX_EPOCHS)
    return replace(settings, epochs=epochs, decay=True, keep_last=bool(parent), seed=seed), initial
