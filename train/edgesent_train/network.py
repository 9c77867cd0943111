"""The paper's networks in Keras: an embedding, stacked BiLSTM layers, and one dense layer."""

import warnings
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from edgesent.tokenizer import PAD
from edgesent_train.batching import batches_by_length, pad
from edgesent_train.weights import Floats, Layer, Weights

IDS = tf.TensorSpec([None, None], tf.int32)


class Network(keras.Model):  # type: ignore[misc]
    """Padded token ids in, one logit a label out."""

    def __init__(
        self, pieces: int, width: int, units: Sequence[int], labels: int, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.embedding = keras.layers.Embedding(pieces, width)
        self.dropout = keras.layers.Dropout(dropout)
        self.stack = [
            keras.layers.Bidirectional(keras.layers.LSTM(size, return_sequences=depth < len(units)))
            for depth, size in enumerate(units, start=1)
        ]
        self.head = keras.layers.Dense(1 if labels == 2 else labels)
        self._traced = tf.function(self.call, input_signature=[IDS], autograph=False)
        self.call(np.ones((1, 1), np.int32))
        self.built = True

    def call(self, ids: tf.Tensor, training: bool = False) -> tf.Tensor:
        return self.read(self.embedding(ids), ids != PAD, training)

    def read(self, vectors: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        with warnings.catch_warnings():
            # Keras's recurrent layers do not pass a mask on, so each is given it by hand.
            warnings.filterwarnings("ignore", message=".*does not support masking")
            for layer in self.stack:
                vectors = layer(self.dropout(vectors, training=training), mask=mask)
        logits = self.head(self.dropout(vectors, training=training))
        # A sigmoid of z is the softmax of [0, z], so one loss serves any number of labels.
        return tf.pad(logits, [[0, 0], [1, 0]]) if self.head.units == 1 else logits

    def logits(self, sequences: Sequence[Sequence[int]]) -> Floats:
        logits = np.empty((len(sequences), max(self.head.units, 2)), np.float32)
        for rows in batches_by_length(sequences, 256):
            logits[rows] = self._traced(pad([sequences[row] for row in rows]))
        return logits

    def export_weights(self) -> Weights:
        layers = []
        for layer in self.stack:
            directions = layer.forward_layer.get_weights(), layer.backward_layer.get_weights()
            layers.append(Layer(*map(np.stack, zip(*directions, strict=True))))
        return Weights(self.embedding.get_weights()[0], tuple(layers), *self.head.get_weights())

    @classmethod
    def from_weights(cls, weights: Weights) -> "Network":
        pieces, width = weights.embedding.shape
        units = [layer.units for layer in weights.layers]
        network = cls(pieces, width, units, labels=max(len(weights.head_bias), 2))
        network.embedding.set_weights([weights.embedding])
        for target, layer in zip(network.stack, weights.layers, strict=True):
            for at, direction in enumerate((target.forward_layer, target.backward_layer)):
                direction.set_weights([layer.kernel[at], layer.recurrent[at], layer.bias[at]])
        network.head.set_weights([weights.head_kernel, weights.head_bias])
        return network
