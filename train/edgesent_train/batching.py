"""Texts as token ids, in batches of similar length, so that little work goes on padding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgesent.examples import Examples
from edgesent.labels import class_indices
from edgesent.metrics import Reals
from edgesent.tokenizer import PAD, Tokenizer
from edgesent_train.weights import Floats

# Training keeps about 100 kB for each token in a batch.
_MAX_TOKENS = 16_384


@dataclass(frozen=True)
class Encoded:
    sequences: list[list[int]]
    truth: NDArray[np.int32]

    @classmethod
    def of(cls, examples: Examples, tokenizer: Tokenizer, classes: Sequence[str]) -> "Encoded":
        truth = np.array(class_indices(examples.labels, classes), np.int32)
        return cls([tokenizer.encode(text).ids for text in examples.texts], truth)


def batches_by_length(
    sequences: Sequence[Sequence[int]], batch_size: int, rng: np.random.Generator | None = None
) -> list[list[int]]:
    """Row numbers, batch by batch. `rng` shuffles the rows of one length, and the batches."""
    rows = range(len(sequences)) if rng is None else rng.permutation(len(sequences)).tolist()
    batches: list[list[int]] = []
    for row in sorted(rows, key=lambda row: len(sequences[row])):
        room = min(batch_size, _MAX_TOKENS // len(sequences[row]))
        if not batches or len(batches[-1]) >= room:
            batches.append([])
        batches[-1].append(row)
    if rng is not None:
        rng.shuffle(batches)
    return batches


def pad(sequences: Sequence[Sequence[int]]) -> NDArray[np.int32]:
    ids = np.full((len(sequences), max(map(len, sequences))), PAD, np.int32)
    for row, sequence in zip(ids, sequences, strict=True):
        row[: len(sequence)] = sequence
    return ids


def weights_of_classes(targets: Reals, balance: float) -> Floats:
    """Scaled so that the mean row weighs 1."""
    shares = targets.mean(axis=0, dtype=np.float64)
    return np.asarray(shares**-balance / (shares ** (1 - balance)).sum(), np.float32)
