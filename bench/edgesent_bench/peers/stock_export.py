"""Our weights through TensorFlow's own converter, as int8."""

import io
from contextlib import redirect_stdout
from pathlib import Path

import keras
import tensorflow as tf

from edgesent.errors import EdgesentError
from edgesent_bench.peers.stock import TOKENS
from edgesent_train.network import Network
from edgesent_train.weights import Weights


def write(weights: Weights, path: Path) -> None:
    if weights.window.size > 1:
        raise EdgesentError("the converter cannot take a time window")
    ids = keras.Input(batch_shape=(1, TOKENS), dtype="int32")
    model = keras.Model(ids, Network.from_weights(weights)(ids))
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    with redirect_stdout(io.StringIO()):
        path.write_bytes(converter.convert())
