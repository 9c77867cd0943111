"""Fine-tuning a trained network: which one, with what vocabulary, and with what settings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgesent.classifier import Classifier, score_rows
from edgesent.examples import Examples
from edgesent.labels import class_indices, name_classes
from edgesent.tokenizer import MAX_WORD_LENGTH, Tokenizer, split_words
from edgesent_train.corpus import Corpus
from edgesent_train.initialization import Initialization
from edgesent_train.privacy import allowed_words
from edgesent_train.run import SHIPPED, Run
from edgesent_train.settings import Settings

_SAMPLE_SIZE = 2000
# Other languages in the same script share many short words with a model's own.
_MIN_KNOWN_SHARE = 0.65
_MIN_GAP = 0.15
_MAX_NEW_WORDS = 1000


def shipped_run_for(texts: Sequence[str]) -> Run | None:
    """The shipped model that knows most of these texts' words, if any does."""
    sample = texts[:: -(-len(texts) // _SAMPLE_SIZE)]
    words = [word for text in sample for word in split_words(text) if word.isalpha()]

    def known(run: Run) -> int:
        return sum(map(set(run.tokenizer().pieces).__contains__, words))

    runs = map(Run.open, sorted(SHIPPED.iterdir()))
    count, best = max(((known(run), run) for run in runs), key=lambda pair: pair[0])
    return best if count >= _MIN_KNOWN_SHARE * len(words) else None


def own_classes(train: Examples) -> tuple[str, ...]:
    """A 1 may mean "complaint". It becomes "positive" only if a shipped model reads it so."""
    classes, as_typed = name_classes(train.labels), name_classes(train.labels, False)
    if classes == as_typed:
        return classes
    sample = train.select(list(range(0, len(train), -(-len(train) // _SAMPLE_SIZE))))
    if run := shipped_run_for(sample.texts):
        scores = score_rows(Classifier.load(run.folder.name).predict_many(sample.texts))[:, 1]
        is_one = np.array(class_indices(sample.labels, classes), bool)
        if 0 < is_one.mean() < 1 and scores[is_one].mean() - scores[~is_one].mean() > _MIN_GAP:
            return classes
    return as_typed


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
    weights = replace(weights, embedding=np.vstack([weights.embedding, *rows]))
    if corpus.classes != parent.labels:
        weights = weights.with_blank_head(len(corpus.classes))
    return Initialization(
        parent.folder.resolve().name, [*tokenizer.pieces, *words], weights=weights
    )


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
