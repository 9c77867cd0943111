"""The members that are neural networks. They use the same training loop as `edgesent train`."""

import logging
import math
from abc import abstractmethod
from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from edgesent.metrics import log_loss, softmax
from edgesent.plan import Window
from edgesent_ensemble.features import DIMENSIONS, Arrays
from edgesent_ensemble.member import Member, Scorer, TrainSet
from edgesent_ensemble.settings import Recipe
from edgesent_train.network import Network, PretrainedEmbedding, TextNetwork
from edgesent_train.settings import Settings
from edgesent_train.trainer import Trainer

log = logging.getLogger(__name__)

_KERNEL_SIZE, _POOL_SIZE = 3, 4
_MIN_STEPS = 200


class Convolutional(TextNetwork):
    """A convolution, then global max pooling (Kim, 2014), or local pooling and a BiLSTM."""

    def __init__(self, member: Member, with_bilstm: bool) -> None:
        recipe = member.recipe
        stack = [
            keras.layers.Conv1D(recipe.filters, _KERNEL_SIZE, padding="same", activation="relu")
        ]
        if with_bilstm:
            stack.append(keras.layers.Bidirectional(keras.layers.LSTM(recipe.units)))
        embedding = PretrainedEmbedding(member.word_vectors, DIMENSIONS)
        super().__init__(embedding, stack, member.labels, recipe.dropout)
        self._build_weights()

    def _summary(self, vectors: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        # Zeroing the padding, before and after, makes a text's score independent of its batch.
        present = tf.cast(mask, tf.float32)[..., tf.newaxis]
        feature_maps = self.stack[0](self.dropout(vectors, training=training) * present) * present
        if len(self.stack) == 1:
            return tf.reduce_max(feature_maps, axis=1)
        padded = tf.pad(feature_maps, [[0, 0], [0, _POOL_SIZE - 1], [0, 0]])
        pooled = tf.nn.max_pool1d(padded, _POOL_SIZE, _POOL_SIZE, "VALID")
        return self.stack[1](pooled, mask=mask[:, ::_POOL_SIZE])


class WordNetwork(Member):
    @abstractmethod
    def build(self) -> TextNetwork: ...

    def fit(self, train_set: TrainSet) -> Arrays:
        return fit_network(self.build, self.recipe, train_set.inputs.ids, train_set.truth)

    def load(self, arrays: Arrays) -> Scorer:
        network = load_weights(self.build(), arrays)
        return lambda inputs: softmax(network.logits(inputs.ids))


class Cnn(WordNetwork):
    def build(self) -> TextNetwork:
        return Convolutional(self, with_bilstm=False)


class CnnBilstm(WordNetwork):
    def build(self) -> TextNetwork:
        return Convolutional(self, with_bilstm=True)


class Bilstm(WordNetwork):
    def build(self) -> TextNetwork:
        recipe, vectors = self.recipe, self.word_vectors
        return Network(
            len(vectors), DIMENSIONS, [recipe.units], self.labels, Window(), recipe.dropout, vectors
        )


def fit_network(
    build: Callable[[], TextNetwork],
    recipe: Recipe,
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
    network = build()
    trainer = Trainer(
        network, settings, sequences, np.eye(truth.max() + 1, dtype=np.float32)[truth]
    )
    for number in range(1, epochs + 1):
        loss = log_loss(truth, trainer.train_epoch(number))
        log.info("epoch %d of %d: training loss %.3f", number, epochs, loss)
    return {str(at): v.numpy() for at, v in enumerate(network.trainable_variables)}


def load_weights(network: TextNetwork, arrays: Arrays) -> TextNetwork:
    for at, variable in enumerate(network.trainable_variables):
        variable.assign(arrays[str(at)])
    return network
