"""Fitting a network to a corpus, one resumable epoch at a time."""

import logging
import time
from dataclasses import replace

import keras
import numpy as np
from sklearn.linear_model import LogisticRegression

from edgesent.labels import SENTIMENTS
from edgesent.metrics import evaluate, log_loss, softmax
from edgesent_train.adapting import matching_outputs
from edgesent_train.batching import Encoded
from edgesent_train.corpus import Corpus
from edgesent_train.history import Epoch, best_epoch, has_stalled
from edgesent_train.linear import fit_bag_of_words
from edgesent_train.network import Network
from edgesent_train.run import Run
from edgesent_train.task import Task
from edgesent_train.trainer import Trainer, weights_of_classes
from edgesent_train.weights import Floats, SelectionHead, Weights

log = logging.getLogger(__name__)

# A sentiment model takes some complaints for praise. At most this share of them is refused.
_MAX_REFUSED_COMPLAINTS = 0.1
_SELECTION_SLOPE = 4


def fit(run: Run, corpus: Corpus) -> list[Epoch]:
    """Train until dev data stops improving. Resumed, it gives the weights of an unbroken run."""
    settings = run.settings
    keras.utils.set_random_seed(settings.seed)
    tokenizer = run.tokenizer()
    train, dev = (Encoded.of(split, tokenizer, run.labels) for split in (corpus.train, corpus.dev))
    pieces, labels = len(tokenizer.pieces), len(run.labels)
    sequences = train.sequences + [tokenizer.encode(text).ids for text in corpus.taught.texts]
    targets = np.vstack([np.eye(labels, dtype=np.float32)[train.truth], corpus.taught.scores])
    initial = run.initial_arrays()
    network = Network(
        pieces,
        settings.embedding_width,
        settings.units,
        labels,
        settings.time_window,
        settings.dropout,
        initial.get("vectors"),
    )
    if "embedding" in initial:
        network.load(Weights.from_arrays(initial, settings.time_window))
        if not initial["head_kernel"].any():
            _fit_head(network, train, weights_of_classes(targets, settings.balance))
    if not settings.epochs:
        run.save_weights([], network.export_weights())
        return []
    trainer = Trainer(network, settings, sequences, targets)
    history: list[Epoch] = []
    if checkpoint := run.checkpoint():
        history, values = checkpoint
        for variable, value in zip(trainer.state, values, strict=True):
            variable.assign(value)
        log.info("resuming after epoch %d", len(history))

    truth = targets.argmax(axis=1)
    patience = settings.epochs if settings.decay else settings.patience
    while len(history) < settings.epochs and not has_stalled(history, patience):
        number, started = len(history) + 1, time.perf_counter()
        train_logits = trainer.train_epoch(number)
        dev_logits = network.logits(dev.sequences)
        on_dev = evaluate(dev.truth, softmax(dev_logits), run.labels)
        epoch = Epoch(
            epoch=number,
            train_loss=log_loss(truth, train_logits),
            train_accuracy=float((train_logits.argmax(axis=1) == truth).mean()),
            dev_loss=log_loss(dev.truth, dev_logits),
            dev_accuracy=on_dev.accuracy,
            dev_macro_f1=on_dev.macro_f1,
            seconds=round(time.perf_counter() - started, 1),
        )
        history.append(epoch)
        log.info(
            f"epoch {number}: training loss {epoch.train_loss:.3f}, dev loss {epoch.dev_loss:.3f}, "
            f"dev accuracy {epoch.dev_accuracy:.1%} ({epoch.seconds:.0f} s)"
        )
        is_best = best_epoch(history, settings.keep_last) is epoch
        values = [variable.numpy() for variable in trainer.state]
        run.save_epoch(history, values, network.export_weights() if is_best else None)
    return history


def add_bag_of_words(run: Run, corpus: Corpus) -> None:
    """After `fit`. The run keeps it apart from the network, which can then be adapted again."""
    tokenizer = run.tokenizer()
    train, dev = (Encoded.of(split, tokenizer, run.labels) for split in (corpus.train, corpus.dev))
    dev_logits = Network.from_weights(run.weights()).logits(dev.sequences)
    topics = corpus.task is not Task.SENTIMENT
    if bag := fit_bag_of_words(tokenizer.pieces, train, dev, dev_logits, topics):
        run.save_bag_of_words(bag)
        log.info("added a bag-of-words branch, with a weight of %.2f", bag.share)


def add_praise_filter(run: Run, corpus: Corpus, parent: Run) -> None:
    """After `fit` has left the network frozen, so that the parent's head can still read it."""
    outputs = matching_outputs(SENTIMENTS, parent.labels)
    assert outputs
    weights, polarity = run.weights(), parent.weights().with_outputs(outputs)
    sequences = Encoded.of(corpus.train, run.tokenizer(), run.labels).sequences
    summaries = Network.from_weights(weights).summaries(sequences)
    praise = summaries @ polarity.head_kernel + polarity.head_bias
    limit = max(float(np.quantile(praise, 1 - _MAX_REFUSED_COMPLAINTS)), 0)
    selection = SelectionHead(
        -_SELECTION_SLOPE * polarity.head_kernel, _SELECTION_SLOPE * (limit - polarity.head_bias)
    )
    run.save_weights(run.history(), replace(weights, selection=selection))
    log.info("the texts are complaints, so the model will be uncertain of praise")


def _fit_head(network: Network, train: Encoded, class_weights: Floats) -> None:
    """A linear probe (Kumar et al. 2022). An untrained head's errors would distort the layers."""
    regression = LogisticRegression(C=1.0, max_iter=1000)
    regression.fit(network.summaries(train.sequences), train.truth, class_weights[train.truth])
    network.head.set_weights([regression.coef_.T, regression.intercept_])
