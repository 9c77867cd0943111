"""Fitting a network to a corpus, one resumable epoch at a time."""

import logging
import time

import keras
import numpy as np

from edgesent.metrics import evaluate, log_loss, softmax
from edgesent_train import forward
from edgesent_train.batching import Encoded
from edgesent_train.corpus import Corpus
from edgesent_train.heads import with_linear_probe
from edgesent_train.history import Epoch, best_epoch, has_stalled
from edgesent_train.network import Network
from edgesent_train.run import Run
from edgesent_train.trainer import Trainer
from edgesent_train.weights import Weights

log = logging.getLogger(__name__)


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
        weights = Weights.from_arrays(initial, settings.time_window)
        network.load(with_linear_probe(weights, train, settings.balance))
    trainer = Trainer(network, settings, sequences, targets)
    history: list[Epoch] = []
    if checkpoint := run.checkpoint():
        history, values = checkpoint
        trainer.restore(values)
        log.info("resuming after epoch %d", len(history))

    truth = targets.argmax(axis=1)
    patience = settings.epochs if settings.decay else settings.patience
    while len(history) < settings.epochs and not has_stalled(history, patience):
        number, started = len(history) + 1, time.perf_counter()
        train_logits = trainer.train_epoch(number)
        weights = network.export_weights()
        dev_logits = forward.logits(weights, dev.sequences)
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
        run.save_epoch(history, values, weights if is_best else None)
    return history
