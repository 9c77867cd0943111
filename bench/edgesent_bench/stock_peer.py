"""What a tutorial gives: TensorFlow's converter, int8 weights, texts padded or cut to size."""

import io
from contextlib import redirect_stdout
from pathlib import Path

import keras
import tensorflow as tf

from edgesent_bench.contestants import STOCK_TOKENS
from edgesent_train.network import Network
from edgesent_train.weights import Weights


def write_stock(weights: Weights, path: Path) -> None:
    ids = keras.Input(batch_shape=(1, STOCK_TOKENS), dtype="int32")
    model = keras.Model(ids, Network.from_weights(weights)(ids))
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    with redirect_stdout(io.StringIO()):
        path.write_bytes(converter.convert())
