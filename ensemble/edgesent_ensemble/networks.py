"""The members that are neural networks. They train in edgesent's one fitting loop."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from edgesent.metrics import Reals, softmax
from edgesent.plan import Window
from edgesent_ensemble.features import DIMENSIONS, Arrays, Inputs
from edgesent_ensemble.members import Lesson, Scores, Setting
from edgesent_train.batching import Encoded
from edgesent_train.fitting import train_epochs
from edgesent_train.network import Network, PretrainedEmbedding, TextNetwork
from edgesent_train.settings import Settings

_KERNEL_WORDS, _POOLED_WORDS = 3, 4
_FEWEST_STEPS = 200


class Convolutional(TextNetwork):
    """A convolution, then its maximum over the text, or a BiLSTM over its local maxima."""

    def __init__(self, setting: Setting, feeds_a_bilstm: bool) -> None:
        recipe = setting.recipe
        stack = [
            keras.layers.Conv1D(recipe.filters, _KERNEL_WORDS, padding="same", activation="relu")
        ]
        if feeds_a_bilstm:
            stack.append(keras.layers.Bidirectional(keras.layers.LSTM(recipe.units)))
        embedding = PretrainedEmbedding(setting.word_vectors, DIMENSIONS)
        super().__init__(embedding, stack, setting.labels, recipe.dropout)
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


def _bilstm(setting: Setting) -> TextNetwork:
    recipe, vectors = setting.recipe, setting.word_vectors
    return Network(
        len(vectors), DIMENSIONS, [recipe.units], setting.labels, Window(), recipe.dropout, vectors
    )


_NETWORKS: dict[str, Callable[[Setting], TextNetwork]] = {
    "cnn": lambda setting: Convolutional(setting, feeds_a_bilstm=False),
    "bilstm": _bilstm,
    "cnn-bilstm": lambda setting: Convolutional(setting, feeds_a_bilstm=True),
}


def fit(name: str, setting: Setting, lesson: Lesson) -> Arrays:
    """The last epoch is kept, so the held-out rows choose nothing."""
    recipe = setting.recipe
    settings = Settings(
        epochs=recipe.epochs,
        patience=recipe.epochs,
        learning_rate=recipe.learning_rate,
        decay=recipe.decay,
        perturbation=0,
        fewest_steps=_FEWEST_STEPS // recipe.epochs,
        seed=recipe.seed,
    )
    keras.utils.set_random_seed(recipe.seed)
    network = _NETWORKS[name](setting)
    targets = np.eye(setting.labels, dtype=np.float32)[lesson.truth]
    watched = Encoded(lesson.held_out.ids, lesson.held_out_truth)
    for _ in train_epochs(network, settings, lesson.inputs.ids, targets, watched):
        pass
    return {str(at): v.numpy() for at, v in enumerate(network.trainable_variables)}


def load(name: str, setting: Setting, arrays: Arrays) -> Scores:
    network = _NETWORKS[name](setting)
    for at, variable in enumerate(network.trainable_variables):
        variable.assign(arrays[str(at)])

    def scores(inputs: Inputs) -> Reals:
        return softmax(network.logits(inputs.ids))

    return scores
