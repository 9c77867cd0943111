"""A few more LSTM units that add up a weight for each word.

From a few hundred rows, a linear model learns what a text is about far sooner than an LSTM does,
and the shipped networks have forgotten it. Here such a model is fitted beside the network, mixed
with it on dev data, and written into its weights. The result is still one plain BiLSTM.
"""

from dataclasses import dataclass, replace

import numpy as np

from edgesent.metrics import Reals, log_loss, logit_a_label
from edgesent_train.batching import Encoded
from edgesent_train.weights import Floats, Layer, Weights

_MAX_UNITS = 16
# Half is seldom wrong, and a few dev rows would often choose less by chance.
_SHARES, _MIN_SHARE_UNLESS_PROVED, _ROWS_TO_PROVE_IT = np.linspace(0, 1, 11), 0.5, 1000
_SHARPNESSES = np.geomspace(0.2, 5, 15)
# Sums this small pass through tanh nearly unbent, and still span many steps of int8.
_USUAL_SUM = 0.4
_OPEN = 12.0  # a gate's bias


@dataclass(frozen=True)
class BagOfWords:
    words: Floats
    """What each piece adds to each unit."""
    head_kernel: Floats
    head_bias: Floats
    share: Floats
    """Of the logits. The network has the rest."""

    def added_to(self, weights: Weights) -> Weights:
        units = self.words.shape[1]
        # The table has one int8 scale, so the new columns must be as loud as the old.
        gain = np.abs(weights.embedding).max() / np.abs(self.words).max()
        first, *upper = weights.layers
        reads = np.pad(first.kernel, [(0, 0), (0, units), (0, 0)])
        feed = np.zeros((2, reads.shape[1], units), np.float32)
        feed[:, -units:] = np.eye(units) / gain
        layers = [_widened(replace(first, kernel=reads), feed, keep=_OPEN)]
        for layer in upper:
            reads = _with_rows(layer.kernel, np.zeros((units, 1), np.float32))
            feed = np.zeros((2, 2, reads.shape[1] // 2, units), np.float32)
            feed[[0, 1], [0, 1], -units:] = np.eye(units)  # each direction passes its own sum on
            layers.append(
                _widened(replace(layer, kernel=reads), feed.reshape(2, -1, units), -_OPEN)
            )
        rest = 1 - self.share
        return Weights(
            np.hstack([weights.embedding, gain * self.words]),
            tuple(layers),
            _with_rows(rest * weights.head_kernel, self.share * self.head_kernel / 2),
            rest * weights.head_bias + self.share * self.head_bias,
            weights.window,
        )


def fit_bag_of_words(
    pieces: int, train: Encoded, dev: Encoded, dev_logits: Floats
) -> BagOfWords | None:
    """None if it would add nothing."""
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
    from sklearn.linear_model import LogisticRegression

    count = CountVectorizer(analyzer=list, vocabulary=range(pieces)).transform
    counts = count(train.sequences)
    rarity = TfidfTransformer().fit(counts).idf_
    rarity /= np.median(np.sqrt(counts.power(2) @ rarity**2))
    regression = LogisticRegression(C=2, class_weight="balanced", max_iter=1000)
    regression.fit(counts.multiply(rarity).tocsr(), train.truth)
    words, bias = regression.coef_.T * rarity[:, np.newaxis], regression.intercept_

    directions = np.linalg.svd(counts @ words, full_matrices=False)[2]
    directions = directions[: min(max(len(bias) - 1, 1), _MAX_UNITS)]
    words = words @ directions.T
    scale = np.quantile(np.abs(counts @ words), 0.9) / _USUAL_SUM
    logits = count(dev.sequences) @ words @ directions + bias
    share = _best_share(dev, dev_logits, logit_a_label(logits))
    if not share or not scale:
        return None
    parts = words / scale, directions * scale, bias, share
    return BagOfWords(*(np.asarray(part, np.float32) for part in parts))


def _best_share(dev: Encoded, network: Reals, bag: Reals) -> float:
    classes = [dev.truth == label for label in np.unique(dev.truth)]

    def loss(share: float) -> float:
        mixed = (1 - share) * network + share * bag
        return min(
            sum(log_loss(dev.truth[rows], sharpness * mixed[rows]) for rows in classes)
            for sharpness in _SHARPNESSES
        )

    least = 0 if len(dev.truth) >= _ROWS_TO_PROVE_IT else _MIN_SHARE_UNLESS_PROVED
    return float(min((share for share in _SHARES if share >= least), key=loss))


def _widened(layer: Layer, feed: Floats, keep: float) -> Layer:
    """The new units admit `feed` and emit their cell. `keep` says whether that cell adds up."""
    units = feed.shape[-1]
    kernel = np.zeros((*feed.shape[:-1], 4, units), np.float32)
    kernel[..., 2, :] = feed
    bias = np.array([[_OPEN], [keep], [0], [_OPEN]], np.float32) * np.ones(
        (2, 4, units), np.float32
    )
    recurrent = np.pad(layer.recurrent, [(0, 0), (0, units), (0, 0)])
    silent = np.zeros((*recurrent.shape[:-1], 4, units), np.float32)

    def joined(old: Floats, new: Floats) -> Floats:
        by_gate = old.reshape(*old.shape[:-1], 4, -1)
        return np.concatenate([by_gate, new], axis=-1).reshape(*old.shape[:-1], -1)

    return Layer(joined(layer.kernel, kernel), joined(recurrent, silent), joined(layer.bias, bias))


def _with_rows(kernel: Floats, rows: Floats) -> Floats:
    """A kernel reads the forward units below, then the backward. The new rows follow each."""
    forward, backward = np.split(kernel, 2, axis=-2)
    rows = np.broadcast_to(rows, (*kernel.shape[:-2], len(rows), kernel.shape[-1]))
    return np.concatenate([forward, rows, backward, rows], axis=-2)
