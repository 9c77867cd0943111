"""The members that are neural networks. They train in edgesent's one fitting loop."""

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
from edgesent_ensemble.member import Lesson, Member, Scores
from edgesent_ensemble.settings import Recipe
from edgesent_train.fitter import Fitter
from edgesent_train.network import Network, PretrainedEmbedding, TextNetwork
from edgesent_train.settings import Settings

log = logging.getLogger(__name__)

_KERNEL_WORDS, _POOLED_WORDS = 3, 4
_MIN_STEPS = 200


class Convolutional(TextNetwork):
    """A convolution, then its maximum over the text, or a BiLSTM over its local maxima."""

    def __init__(self, member: Member, feeds_a_bilstm: bool) -> None:
        recipe = member.recipe
        stack = [
            keras.layers.Conv1D(recipe.filters, _KERNEL_WORDS, padding="same", activation="relu")
        ]
        if feeds_a_bilstm:
            stack.append(keras.layers.Bidirectional(keras.layers.LSTM(recipe.units)))
        embedding = PretrainedEmbedding(member.word_vectors, DIMENSIONS)
        super().__init__(embedding, stack, member.labels, recipe.dropout)
        self._finish()

    def _summary(self, vectors: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        # Zeros in the padding, before and after, keep a text's score apart from its batch.
        present = tf.cast(mask, tf.float32)[..., tf.newaxis]
        found = self.stack[0](self.dropout(vectors, training=training) * present) * present
        if len(self.stack) == 1:
            return tf.reduce_max(found, axis=1)
        padded = tf.pad(found, [[0, 0], [0, _POOLED_WORDS - 1], [0, 0]])
        pooled = tf.nn.max_pool1d(padded, _POOLED_WORDS, _POOLED_WORDS, "VALID")
        return self.stack[1](pooled, mask=mask[:, ::_POOLED_WORDS])


class WordNetwork(Member):
    @abstractmethod
    def build(self) -> TextNetwork: ...

    def fit(self, lesson: Lesson) -> Arrays:
        return trained(self.build, self.recipe, lesson.inputs.ids, lesson.truth)

    def load(self, arrays: Arrays) -> Scores:
        network = restored(self.build(), arrays)
        return lambda inputs: softmax(network.logits(inputs.ids))


class Cnn(WordNetwork):
    def build(self) -> TextNetwork:
        return Convolutional(self, feeds_a_bilstm=False)


class CnnBilstm(WordNetwork):
    def build(self) -> TextNetwork:
        return Convolutional(self, feeds_a_bilstm=True)


class Bilstm(WordNetwork):
    def build(self) -> TextNetwork:
        recipe, vectors = self.recipe, self.word_vectors
        return Network(
            len(vectors), DIMENSIONS, [recipe.units], self.labels, Window(), recipe.dropout, vectors
        )


def trained(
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
    fitter = Fitter(network, settings, sequences, np.eye(truth.max() + 1, dtype=np.float32)[truth])
    for number in range(1, epochs + 1):
        loss = log_loss(truth, fitter.train_epoch(number))
        log.info("epoch %d of %d: training loss %.3f", number, epochs, loss)
    return {str(at): v.numpy() for at, v in enumerate(network.trainable_variables)}


def restored(network: TextNetwork, arrays: Arrays) -> TextNetwork:
    for at, variable in enumerate(network.trainable_variables):
        variable.assign(arrays[str(at)])
    return network
