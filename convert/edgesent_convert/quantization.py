"""Float weights as int8.

A matrix has one scale, since tflite-runtime 2.14 misreads more. Finer scales are a separate MUL.
"""

import numpy as np

from edgesent_convert.flatbuffer import Matrix
from edgesent_train.weights import Floats

INT8_MAX = 127


def quantize(values: Floats) -> Matrix:
    scale = float(np.abs(values).max()) / INT8_MAX or 1.0
    return Matrix(np.round(values / scale).astype(np.int8), scale)


def quantize_along(values: Floats, axis: int) -> tuple[Matrix, Floats]:
    """Each line along `axis` uses all of int8's range. The factors restore its scale."""
    factors = np.abs(values).max(axis=axis, keepdims=True)
    return quantize(values / np.maximum(factors, np.finfo(np.float32).tiny)), factors
