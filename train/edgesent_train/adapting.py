"""Fine-tuning a trained network: which one, with what vocabulary, and with what settings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgesent.labels import SENTIMENTS
from edgesent.tokenizer import MAX_WORD_LENGTH, Tokenizer, split_words
from edgesent_train.corpus import Corpus
from edgesent_train.initialization import Initialization
from edgesent_train.privacy import allowed_words
from edgesent_train.run import Run
from edgesent_train.settings import Settings
from edgesent_train.task import sentiment_words

_MAX_NEW_WORDS = 1000
_NEW_LABEL_BIAS = 1.0


def matching_outputs(classes: Sequence[str], labels: Sequence[str]) -> list[list[int]] | None:
    """For each class, the outputs of a model with these labels from which it should start."""
    if tuple(classes) == tuple(labels):
        return [[output] for output in range(len(labels))]
    wanted, offered = sentiment_words(classes) or {}, sentiment_words(labels) or {}
    outputs = {sentiment: labels.index(label) for label, sentiment in offered.items()}
    # Grades such as "good" and "very good" share a sentiment, and need a head of their own.
    is_one_to_one = len(set(wanted.values())) == len(classes) and len(outputs) == len(labels)
    if not (is_one_to_one and outputs.keys() >= set(SENTIMENTS)):
        return None
    between = [outputs[sentiment] for sentiment in SENTIMENTS]
    return [[outputs[wanted[name]]] if wanted[name] in outputs else between for name in classes]


def settings_to_adapt(trained: Settings) -> Settings:
    return replace(
        trained,
        batch_rows=64,
        fewest_steps=16,
        learning_rate=0.008,
        decay=False,
        keep_last=False,
        dropout=0.3,
        token_dropout=0.25,
        perturbation=0,
        balance=1.0,
    )


def initialization_from(parent: Run, corpus: Corpus) -> Initialization:
    """The parent's weights, with rows for the corpus's own words, and a head for its labels."""
    weights, tokenizer = parent.weights(), parent.tokenizer()
    words = _new_words(corpus.train.texts, tokenizer)
    rows = [weights.embedding[tokenizer.encode(word).ids].mean(axis=0) for word in words]
    weights = replace(weights, embedding=np.vstack([weights.embedding, *rows]), selection=None)
    if outputs := matching_outputs(corpus.classes, parent.labels):
        weights = weights.with_outputs(outputs)
        if len(outputs) > 2:
            # A sentiment that the parent lacks starts on top where the parent is unsure.
            weights.head_bias[[len(sources) > 1 for sources in outputs]] += _NEW_LABEL_BIAS
    else:
        weights = weights.with_blank_head(len(corpus.classes))
    return Initialization(parent.name, [*tokenizer.pieces, *words], weights=weights)


def _new_words(texts: Sequence[str], tokenizer: Tokenizer) -> list[str]:
    documents = [split_words(text) for text in dict.fromkeys(texts)]
    new = allowed_words(documents) - set(tokenizer.pieces)
    counts = Counter(
        word
        for words in documents
        for word in dict.fromkeys(words)
        if word in new and len(word) <= MAX_WORD_LENGTH
    )
    return [word for word, _ in counts.most_common(_MAX_NEW_WORDS)]
