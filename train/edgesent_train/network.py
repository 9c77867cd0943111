"""The paper's networks in Keras: an embedding, stacked BiLSTM layers, and one dense layer."""

import warnings
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from edgesent.plan import Window
from edgesent.tokenizer import PAD
from edgesent_train.batching import batches_by_length, pad
from edgesent_train.fused_lstm import fused_bilstm
from edgesent_train.weights import Floats, Layer, Weights

IDS = tf.TensorSpec([None, None], tf.int32)

# Keras's recurrent layers do not pass a mask on, so each is given it by hand.
warnings.filterwarnings("ignore", message=".*does not support masking")
# TensorFlow wrongly warns of retracing when each new network is traced for the first time.
tf.get_logger().addFilter(lambda record: "retracing" not in record.getMessage())


class TextNetwork(keras.Model):  # type: ignore[misc]
    """Padded token ids in, one logit per label out. A subclass says how `stack` encodes a text."""

    def __init__(
        self, embedding: keras.Layer, stack: list[keras.Layer], labels: int, dropout: float
    ) -> None:
        super().__init__()
        self.embedding = embedding
        self.dropout = keras.layers.Dropout(dropout)
        self.stack = stack
        self.head = keras.layers.Dense(1 if labels == 2 else labels)
        self._traced = tf.function(
            lambda ids: self._summary(self.embedding(ids), ids != PAD, training=False),
            input_signature=[IDS],
            autograph=False,
        )

    def _build_weights(self) -> None:
        self.call(np.ones((1, 1), np.int32))
        self.built = True

    def call(self, ids: tf.Tensor, training: bool = False) -> tf.Tensor:
        return self.read(self.embedding(ids), ids != PAD, training)

    def read(self, vectors: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        return self._logits(self.dropout(self._summary(vectors, mask, training), training=training))

    def _summary(self, vectors: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        raise NotImplementedError

    def _logits(self, summary: tf.Tensor) -> tf.Tensor:
        logits = self.head(summary)
        # A sigmoid of z is the softmax of [0, z], so one loss serves any number of labels.
        return tf.pad(logits, [[0, 0], [1, 0]]) if self.head.units == 1 else logits

    def summaries(self, sequences: Sequence[Sequence[int]]) -> Floats:
        """The last layer's final states for each text, which the head reads."""
        summaries = np.empty((len(sequences), self.head.kernel.shape[0]), np.float32)
        for rows in batches_by_length(sequences, 256):
            summaries[rows] = self._traced(pad([sequences[row] for row in rows]))
        return summaries

    def logits(self, sequences: Sequence[Sequence[int]]) -> Floats:
        return np.asarray(self._logits(self.summaries(sequences)))


class Network(TextNetwork):
    def __init__(
        self,
        pieces: int,
        width: int,
        units: Sequence[int],
        labels: int,
        window: Window,
        dropout: float = 0.0,
        pretrained: Floats | None = None,
    ) -> None:
        embedding = (
            keras.layers.Embedding(pieces, width)
            if pretrained is None
            else PretrainedEmbedding(pretrained, width)
        )
        stack = [
            keras.layers.Bidirectional(keras.layers.LSTM(size, return_sequences=depth < len(units)))
            for depth, size in enumerate(units, start=1)
        ]
        super().__init__(embedding, stack, labels, dropout)
        self.window = window
        self._build_weights()

    def _summary(self, vectors: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        for depth, layer in enumerate(self.stack):
            if depth and self.window != Window():
                vectors, mask = _window_means(vectors, mask, self.window)
            vectors = self.dropout(vectors, training=training)
            vectors = fused_bilstm(layer, vectors, mask) if training else layer(vectors, mask=mask)
        return vectors

    def export_weights(self) -> Weights:
        layers = []
        for layer in self.stack:
            directions = layer.forward_layer.get_weights(), layer.backward_layer.get_weights()
            layers.append(Layer(*map(np.stack, zip(*directions, strict=True))))
        table = self.embedding(tf.range(self.embedding.input_dim)).numpy()
        head_kernel, head_bias = self.head.get_weights()
        return Weights(table, tuple(layers), head_kernel, head_bias, self.window)

    @classmethod
    def from_weights(cls, weights: Weights) -> "Network":
        pieces, width = weights.embedding.shape
        units = [layer.units for layer in weights.layers]
        network = cls(pieces, width, units, max(len(weights.head_bias), 2), weights.window)
        network.load(weights)
        return network

    def load(self, weights: Weights) -> None:
        # With pretrained vectors, their projection starts at zero and the table is the correction.
        *projection, _ = self.embedding.get_weights()
        self.embedding.set_weights([*map(np.zeros_like, projection), weights.embedding])
        for target, layer in zip(self.stack, weights.layers, strict=True):
            for at, direction in enumerate((target.forward_layer, target.backward_layer)):
                direction.set_weights([layer.kernel[at], layer.recurrent[at], layer.bias[at]])
        self.head.set_weights([weights.head_kernel, weights.head_bias])

    def freeze_words_except(self, ids: Sequence[int], gain: float) -> None:
        """Under Adam, those words then learn `gain` times as fast as the layers."""
        (table,) = self.embedding.get_weights()
        self.embedding.trainable = False  # Keras goes on tracking a layer that was replaced
        self.embedding = PartlyFrozenEmbedding(table, ids, gain)


class PartlyFrozenEmbedding(keras.layers.Layer):  # type: ignore[misc]
    def __init__(self, table: Floats, ids: Sequence[int], gain: float) -> None:
        super().__init__()
        self.input_dim, width = table.shape
        rows = np.zeros(len(table), np.int32)
        rows[ids] = 1 + np.arange(len(ids))
        self._table, self._rows, self._gain = tf.constant(table), tf.constant(rows), gain
        self._offsets = self.add_weight(shape=(len(ids), width), initializer="zeros")

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        offsets = tf.pad(self._gain * self._offsets, [[1, 0], [0, 0]])
        return tf.gather(self._table, ids) + tf.gather(offsets, tf.gather(self._rows, ids))


class PretrainedEmbedding(keras.layers.Layer):  # type: ignore[misc]
    """Fixed vectors through a learned projection, plus a correction that starts at zero.

    What is learned for one word then applies to similar words too. It is exported as one table.
    """

    def __init__(self, vectors: Floats, width: int) -> None:
        super().__init__()
        self.input_dim = len(vectors)
        self._vectors = tf.constant(vectors / np.float32(np.sqrt(vectors.shape[1])))
        self._projection = keras.layers.Dense(width, use_bias=False)
        self._correction = keras.layers.Embedding(len(vectors), width, "zeros")

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        return self._projection(tf.gather(self._vectors, ids)) + self._correction(ids)


def _window_means(vectors: tf.Tensor, mask: tf.Tensor, window: Window) -> tuple[tf.Tensor, ...]:
    """The paper's equation 3, as `edgesent.plan` lays it out. Returns the new mask too."""
    below = tf.reduce_sum(tf.cast(mask, tf.int32), axis=1, keepdims=True) - 1
    steps = tf.range(window.last_step(tf.shape(mask)[1] - 1) + 1)
    positions = (tf.minimum(steps * window.stride + at, below) for at in range(window.size))
    total = tf.add_n([tf.gather(vectors, rows, batch_dims=1) for rows in positions])
    return total / window.size, steps <= window.last_step(below)
