"""The networks as Keras trains them, in the same training loop as `edgesent train`."""

import logging
import math
from collections.abc import Callable
from functools import partial

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from edgesent.metrics import log_loss
from edgesent.plan import Window
from edgesent_ensemble.features import DIMENSIONS, Arrays
from edgesent_ensemble.inference import POOL_SIZE
from edgesent_ensemble.settings import Recipe
from edgesent_train.network import Network, PretrainedEmbedding, TextNetwork
from edgesent_train.settings import Settings
from edgesent_train.trainer import Trainer
from edgesent_train.weights import Floats

log = logging.getLogger(__name__)

_KERNEL_SIZE = 3
_MIN_STEPS = 200


class Convolutional(TextNetwork):
    """A convolution, then global max pooling (Kim, 2014), or local pooling and a BiLSTM."""

    def __init__(self, recipe: Recipe, vectors: Floats, labels: int, with_bilstm: bool) -> None:
        stack = [
            keras.layers.Conv1D(recipe.filters, _KERNEL_SIZE, padding="same", activation="relu")
        ]
        if with_bilstm:
            stack.append(keras.layers.Bidirectional(keras.layers.LSTM(recipe.units)))
        super().__init__(PretrainedEmbedding(vectors, DIMENSIONS), stack, labels, recipe.dropout)
        self._build_weights()

    def _summary(self, vectors: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        # Zeroing the padding, before and after, makes a text's score independent of its batch.
        present = tf.cast(mask, tf.float32)[..., tf.newaxis]
        feature_maps = self.stack[0](self.dropout(vectors, training=training) * present) * present
        if len(self.stack) == 1:
            return tf.reduce_max(feature_maps, axis=1)
        padded = tf.pad(feature_maps, [[0, 0], [0, POOL_SIZE - 1], [0, 0]])
        pooled = tf.nn.max_pool1d(padded, POOL_SIZE, POOL_SIZE, "VALID")
        return self.stack[1](pooled, mask=mask[:, ::POOL_SIZE])


class PooledBilstm(TextNetwork):
    def __init__(self, recipe: Recipe, vectors: Floats, labels: int) -> None:
        stack = [keras.layers.Bidirectional(keras.layers.LSTM(recipe.units, return_sequences=True))]
        super().__init__(PretrainedEmbedding(vectors, DIMENSIONS), stack, labels, recipe.dropout)
        self._build_weights()

    def _summary(self, vectors: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        states = self.stack[0](self.dropout(vectors, training=training), mask=mask)
        return tf.reduce_max(tf.where(mask[..., tf.newaxis], states, -1.0), axis=1)


def _bilstm(recipe: Recipe, vectors: Floats, labels: int) -> TextNetwork:
    units, dropout = [recipe.units], recipe.dropout
    return Network(len(vectors), DIMENSIONS, units, labels, Window(), dropout, vectors)


ARCHITECTURES: dict[str, Callable[[Recipe, Floats, int], TextNetwork]] = {
    "cnn": partial(Convolutional, with_bilstm=False),
    "bilstm": _bilstm,
    "cnn-bilstm": partial(Convolutional, with_bilstm=True),
    "pooled-bilstm": PooledBilstm,
}


def fit_network(
    architecture: str,
    recipe: Recipe,
    vectors: Floats,
    sequences: list[list[int]],
    truth: NDArray[np.int32],
) -> Arrays:
    epochs = recipe.epochs
    settings = Settings(
        epochs=epochs,
        learning_rate=recipe.learning_rate,
        decay=recipe.decay,
        perturbation=0,
        fewest_steps=math.ceil(_MIN_STEPS / epochs),
        seed=recipe.seed,
    )
    keras.utils.set_random_seed(recipe.seed)
    labels = int(truth.max()) + 1
    network = ARCHITECTURES[architecture](recipe, vectors, labels)
    trainer = Trainer(network, settings, sequences, np.eye(labels, dtype=np.float32)[truth])
    for number in range(1, epochs + 1):
        loss = log_loss(truth, trainer.train_epoch(number))
        log.info("epoch %d of %d: training loss %.3f", number, epochs, loss)
    return weights_of(network)


def weights_of(network: TextNetwork) -> Arrays:
    return {str(at): v.numpy() for at, v in enumerate(network.trainable_variables)}
