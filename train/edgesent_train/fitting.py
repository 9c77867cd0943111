"""Fitting a network to a corpus, one resumable epoch at a time."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tqdm import tqdm

from edgesent.errors import EdgesentError
from edgesent.metrics import evaluate, log_loss, softmax
from edgesent.tokenizer import PAD, UNKNOWN
from edgesent_train.batching import Encoded, batches_by_length, pad
from edgesent_train.corpus import Corpus
from edgesent_train.history import Epoch, best_epoch, has_stalled
from edgesent_train.network import IDS, Network, TextNetwork
from edgesent_train.run import Run
from edgesent_train.settings import Settings
from edgesent_train.tally import fit_tally
from edgesent_train.weights import Floats, Weights

log = logging.getLogger(__name__)

_FEWEST_BATCH_ROWS = 8
# At full strength from the start, the perturbation would drown word vectors that are still small.
_RAMP_STEPS = 500
# An epoch ends on the running mean of its last steps' weights, which is steadier than the last.
_AVERAGED_SHARE = 0.3

Step = Callable[[NDArray[np.int32], Floats], tf.Tensor]


def fit(run: Run, corpus: Corpus) -> list[Epoch]:
    """Train until dev data stops improving. Resumed, it gives the weights of an unbroken run."""
    settings = run.settings
    keras.utils.set_random_seed(settings.seed)
    tokenizer = run.tokenizer()
    train, dev = (Encoded.of(split, tokenizer, run.labels) for split in (corpus.train, corpus.dev))
    pieces, labels = len(tokenizer.pieces), len(run.labels)
    sequences = train.sequences + [tokenizer.encode(text).ids for text in corpus.taught.texts]
    targets = np.vstack([np.eye(labels, dtype=np.float32)[train.truth], corpus.taught.scores])
    origin = run.origin()
    network = Network(
        pieces,
        settings.embedding_width,
        settings.units,
        labels,
        settings.time_window,
        settings.dropout,
        origin.get("vectors"),
    )
    if "embedding" in origin:
        network.load(Weights.from_arrays(origin, settings.time_window))
        if not origin["head_kernel"].any():
            _fit_head(network, train, _class_weights(targets, settings.balance))
    checkpoint = run.checkpoint() or ([], [])
    history = checkpoint[0]
    for history, state in train_epochs(network, settings, sequences, targets, dev, checkpoint):
        is_best = best_epoch(history, settings.keep_last) is history[-1]
        values = [variable.numpy() for variable in state]
        run.save_epoch(history, values, network.export_weights() if is_best else None)
    return history


def train_epochs(
    network: TextNetwork,
    settings: Settings,
    sequences: list[list[int]],
    targets: Floats,
    dev: Encoded,
    checkpoint: tuple[Sequence[Epoch], Sequence[NDArray[Any]]] = ((), ()),
) -> Iterator[tuple[list[Epoch], list[keras.Variable]]]:
    """After each epoch: the history so far, and the variables that a checkpoint needs."""
    tf.config.experimental.enable_op_determinism()
    class_weights = _class_weights(targets, settings.balance)
    total = len(sequences)
    batch_rows = min(settings.batch_rows, max(total // settings.fewest_steps, _FEWEST_BATCH_ROWS))
    optimizer = keras.optimizers.Adam(
        _learning_rate(settings, sequences, batch_rows),
        global_clipnorm=1.0,
        use_ema=True,
        ema_momentum=max(1 - batch_rows / (_AVERAGED_SHARE * total), 0.0),
    )
    optimizer.build(network.trainable_variables)
    step = _step(network, optimizer, settings.perturbation, class_weights)
    state = [*network.variables, *optimizer.variables]

    truth = targets.argmax(axis=1)
    labels = [str(at) for at in range(targets.shape[1])]
    if history := list(checkpoint[0]):
        for variable, value in zip(state, checkpoint[1], strict=True):
            variable.assign(value)
        log.info("resuming after epoch %d", len(history))

    patience = settings.epochs if settings.decay else settings.patience
    while len(history) < settings.epochs and not has_stalled(history, patience):
        number, started = len(history) + 1, time.perf_counter()
        train_logits = _train_epoch(step, sequences, targets, settings, batch_rows, number)
        optimizer.finalize_variable_values(network.trainable_variables)
        dev_logits = network.logits(dev.sequences)
        if not np.isfinite(dev_logits).all():
            raise EdgesentError(f"training diverged in epoch {number}; try another --seed")
        on_dev = evaluate(dev.truth, softmax(dev_logits), labels)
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
        yield history, state


def add_tally(run: Run, corpus: Corpus) -> None:
    """After `fit`. The run keeps it apart from the network, which can then be adapted again."""
    tokenizer = run.tokenizer()
    train, dev = (Encoded.of(split, tokenizer, run.labels) for split in (corpus.train, corpus.dev))
    dev_logits = Network.from_weights(run.weights()).logits(dev.sequences)
    if tally := fit_tally(len(tokenizer.pieces), train, dev, dev_logits):
        run.save_tally(tally)
        log.info("added a tally of words, which has %.0f%% of the say", 100 * tally.share)


def _class_weights(targets: Floats, balance: float) -> Floats:
    """Scaled so that the mean row weighs 1."""
    shares = targets.mean(axis=0, dtype=np.float64)
    return np.asarray(shares**-balance / (shares ** (1 - balance)).sum(), np.float32)


def _fit_head(network: Network, train: Encoded, class_weights: Floats) -> None:
    """For new labels. A blank head's first errors would otherwise disturb all that is below it."""
    from sklearn.linear_model import LogisticRegression

    regression = LogisticRegression(C=1.0, max_iter=1000)
    regression.fit(network.summaries(train.sequences), train.truth, class_weights[train.truth])
    network.head.set_weights([regression.coef_.T, regression.intercept_])


def _learning_rate(settings: Settings, sequences: list[list[int]], batch_rows: int) -> object:
    if not settings.decay:
        return settings.learning_rate
    steps = settings.epochs * len(batches_by_length(sequences, batch_rows))
    return keras.optimizers.schedules.PolynomialDecay(settings.learning_rate, steps, 0.0)


def _train_epoch(
    step: Step,
    sequences: list[list[int]],
    targets: Floats,
    settings: Settings,
    batch_rows: int,
    number: int,
) -> Floats:
    rng = np.random.default_rng([settings.seed, number])
    logits = np.empty_like(targets)
    batches = batches_by_length(sequences, batch_rows, rng)
    for rows in tqdm(batches, f"epoch {number}", unit="batch", leave=False, disable=None):
        ids = pad([sequences[row] for row in rows])
        # This also teaches the unknown piece, which the corpus itself hardly holds.
        ids[(rng.random(ids.shape) < settings.token_dropout) & (ids != PAD)] = UNKNOWN
        logits[rows] = step(ids, targets[rows])
    return logits


def _step(
    network: TextNetwork, optimizer: keras.Optimizer, perturbation: float, class_weights: Floats
) -> Step:
    """Learn from word vectors nudged the way that hurts most: slower, and two points better."""

    def step(ids: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        def attempt(nudge: tf.Tensor) -> tuple[tf.Tensor, ...]:
            with tf.GradientTape() as tape:
                vectors = network.embedding(ids) + nudge
                logits = network.read(vectors, ids != PAD, training=True)
                losses = tf.nn.softmax_cross_entropy_with_logits(targets, logits)
                loss = tf.reduce_mean(losses * tf.linalg.matvec(targets, class_weights))
            return logits, *tape.gradient(loss, [vectors, network.trainable_variables])

        logits, slope, gradients = attempt(0.0)
        if perturbation:
            ramp = tf.minimum(tf.cast(optimizer.iterations, tf.float32) / _RAMP_STEPS, 1.0)
            nudge = ramp * perturbation * tf.math.l2_normalize(slope, [1, 2], epsilon=1e-20)
            *_, gradients = attempt(nudge)
        optimizer.apply(gradients)
        return logits

    signature = [IDS, tf.TensorSpec([None, None], tf.float32)]
    traced: Step = tf.function(step, input_signature=signature, autograph=False)
    return traced
