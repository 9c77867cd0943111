"""What is fitted on top of a network, while its layers stay as they are. None needs TensorFlow."""

import logging
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from edgesent.labels import SENTIMENTS
from edgesent_train import forward
from edgesent_train.adapting import matching_outputs
from edgesent_train.batching import Encoded, weights_of_classes
from edgesent_train.corpus import Corpus
from edgesent_train.linear import fit_bag_of_words
from edgesent_train.run import Run
from edgesent_train.task import Task
from edgesent_train.weights import SelectionHead, Weights

log = logging.getLogger(__name__)

# A sentiment model takes some complaints for praise. At most this share of them is refused.
_MAX_REFUSED_COMPLAINTS = 0.1
_SELECTION_SLOPE = 4


def with_linear_probe(weights: Weights, train: Encoded, balance: float) -> Weights:
    """Fits a blank head (Kumar et al. 2022), whose errors would otherwise distort the layers."""
    if weights.head_kernel.any():
        return weights
    class_weights = weights_of_classes(np.eye(train.truth.max() + 1)[train.truth], balance)
    probe = LogisticRegression(C=1.0, max_iter=1000)
    probe.fit(forward.summaries(weights, train.sequences), train.truth, class_weights[train.truth])
    kernel, bias = (array.astype(np.float32) for array in (probe.coef_.T, probe.intercept_))
    return replace(weights, head_kernel=kernel, head_bias=bias)


def fit_frozen(run: Run, corpus: Corpus, parent: Run) -> None:
    """Only a new head. A model of complaints also gets one that recognizes praise."""
    train = Encoded.of(corpus.train, run.tokenizer(), run.labels)
    weights = Weights.from_arrays(run.initial_arrays(), run.settings.time_window)
    weights = with_linear_probe(weights, train, run.settings.balance)
    if corpus.task is Task.COMPLAINTS:
        weights = replace(weights, selection=_praise_filter(weights, train, parent))
        log.info("the texts are complaints, so the model will be uncertain of praise")
    run.save_weights([], weights)


def add_bag_of_words(run: Run, corpus: Corpus) -> None:
    """Last of all. The run keeps it apart from the network, which can then be adapted again."""
    tokenizer = run.tokenizer()
    train, dev = (Encoded.of(split, tokenizer, run.labels) for split in (corpus.train, corpus.dev))
    dev_logits = forward.logits(run.weights(), dev.sequences)
    topics = corpus.task is not Task.SENTIMENT
    if bag := fit_bag_of_words(tokenizer.pieces, train, dev, dev_logits, topics):
        run.save_bag_of_words(bag)
        log.info("added a bag-of-words branch, with a weight of %.2f", bag.share)


def _praise_filter(weights: Weights, train: Encoded, parent: Run) -> SelectionHead:
    """The parent's head, which can still read the frozen layers."""
    outputs = matching_outputs(SENTIMENTS, parent.labels)
    assert outputs
    polarity = parent.weights().with_outputs(outputs)
    praise = forward.summaries(weights, train.sequences) @ polarity.head_kernel + polarity.head_bias
    limit = max(float(np.quantile(praise, 1 - _MAX_REFUSED_COMPLAINTS)), 0)
    return SelectionHead(
        -_SELECTION_SLOPE * polarity.head_kernel, _SELECTION_SLOPE * (limit - polarity.head_bias)
    )
