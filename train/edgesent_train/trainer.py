"""The one training loop: an optimizer, and the rows that it goes through."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike, NDArray
from tqdm import tqdm

from edgesent.errors import EdgesentError
from edgesent.tokenizer import PAD, UNKNOWN
from edgesent_train.batching import batches_by_length, pad, weights_of_classes
from edgesent_train.network import IDS, TextNetwork
from edgesent_train.settings import Settings
from edgesent_train.weights import Floats

_MIN_BATCH_SIZE = 8
# At full strength from the start, the perturbation would outweigh embeddings that are still small.
_WARMUP_STEPS = 500
# An epoch ends on an exponential moving average of the weights, which is steadier than the last.
_AVERAGED_SHARE = 0.3

Step = Callable[[NDArray[np.int32], Floats], tf.Tensor]


class Trainer:
    def __init__(
        self, network: TextNetwork, settings: Settings, sequences: list[list[int]], targets: Floats
    ) -> None:
        tf.config.experimental.enable_op_determinism()
        self._network, self._settings = network, settings
        self._sequences, self._targets = sequences, targets
        total = len(sequences)
        self._batch_size = min(
            settings.batch_rows, max(total // settings.fewest_steps, _MIN_BATCH_SIZE)
        )
        self._optimizer = optimizer = keras.optimizers.Adam(
            _learning_rate(settings, sequences, self._batch_size),
            global_clipnorm=1.0,
            use_ema=True,
            ema_momentum=max(1 - self._batch_size / (_AVERAGED_SHARE * total), 0.0),
        )
        optimizer.build(network.trainable_variables)
        class_weights = weights_of_classes(targets, settings.balance)
        self._step = _step(network, optimizer, settings.perturbation, class_weights)
        self.state: list[keras.Variable] = [*network.variables, *optimizer.variables]
        """All that a checkpoint needs."""

    def restore(self, values: Sequence[NDArray[Any]]) -> None:
        for variable, value in zip(self.state, values, strict=True):
            variable.assign(value)

    def train_epoch(self, number: int, held_out: ArrayLike = ()) -> Floats:
        """Returns the logits that each row got during the epoch. Rows `held_out` teach nothing."""
        targets = self._targets.copy()
        targets[np.asarray(held_out, np.intp)] = 0  # a row's weight is in proportion to its targets
        rng = np.random.default_rng([self._settings.seed, number])
        logits = np.empty_like(self._targets)
        batches = batches_by_length(self._sequences, self._batch_size, rng)
        for rows in tqdm(batches, f"epoch {number}", unit="batch", leave=False, disable=None):
            ids = pad([self._sequences[row] for row in rows])
            # Word dropout. It also trains the unknown piece, which is rare in the corpus itself.
            ids[(rng.random(ids.shape) < self._settings.token_dropout) & (ids != PAD)] = UNKNOWN
            logits[rows] = self._step(ids, targets[rows])
        variables = self._network.trainable_variables
        self._optimizer.finalize_variable_values(variables)
        if not all(np.isfinite(variable.numpy()).all() for variable in variables):
            raise EdgesentError(f"training diverged in epoch {number}; try another --seed")
        return logits


def _learning_rate(settings: Settings, sequences: list[list[int]], batch_size: int) -> object:
    if not settings.decay:
        return settings.learning_rate
    steps = settings.epochs * len(batches_by_length(sequences, batch_size))
    return keras.optimizers.schedules.PolynomialDecay(settings.learning_rate, steps, 0.0)


def _step(
    network: TextNetwork, optimizer: keras.Optimizer, perturbation: float, class_weights: Floats
) -> Step:
    """With FGM adversarial training (Miyato et al. 2017): slower, and two points better."""

    def step(ids: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        def forward_backward(offset: tf.Tensor) -> tuple[tf.Tensor, ...]:
            with tf.GradientTape() as tape:
                vectors = network.embedding(ids) + offset
                logits = network.read(vectors, ids != PAD, training=True)
                losses = tf.nn.softmax_cross_entropy_with_logits(targets, logits)
                loss = tf.reduce_mean(losses * tf.linalg.matvec(targets, class_weights))
            return logits, *tape.gradient(loss, [vectors, network.trainable_variables])

        logits, input_gradient, gradients = forward_backward(0.0)
        if perturbation:
            warmup = tf.minimum(tf.cast(optimizer.iterations, tf.float32) / _WARMUP_STEPS, 1.0)
            offset = (
                warmup * perturbation * tf.math.l2_normalize(input_gradient, [1, 2], epsilon=1e-20)
            )
            *_, gradients = forward_backward(offset)
        optimizer.apply(gradients)
        return logits

    signature = [IDS, tf.TensorSpec([None, None], tf.float32)]
    traced: Step = tf.function(step, input_signature=signature, autograph=False)
    return traced
