"""What the labels of a corpus stand for, judged by how a sentiment model reads its texts."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from edgesent.classifier import Classifier
from edgesent.examples import Examples
from edgesent.label_matching import read_sentiments
from edgesent.labels import class_indices, name_classes
from edgesent.metrics import Reals
from edgesent.prediction import score_rows

_SAMPLE_SIZE = 2000
_MIN_POLARITY_GAP = 0.3
# McFadden's pseudo R-squared of the labels, given the sentiment. Numbers that look like ratings
# need less, because no model tells four stars from five.
_MIN_EXPLAINED, _MIN_EXPLAINED_OF_RATINGS = 0.25, 0.08


class Task(StrEnum):
    SENTIMENT = "sentiment"
    TOPICS = "topics"
    COMPLAINTS = "complaints"
    """Topics, of which none is praise."""
    CORRECTIONS = "corrections"


def sample_of(examples: Examples) -> Examples:
    return examples.select(list(range(0, len(examples), -(-len(examples) // _SAMPLE_SIZE))))


def sentiment_words(classes: Sequence[str]) -> dict[str, str] | None:
    """The sentiment of each class, if words name them all. Numbers could mean anything."""
    return read_sentiments(classes) if all(name[:1].isalpha() for name in classes) else None


def own_classes(train: Examples, shipped: Classifier | None) -> tuple[str, ...]:
    """A 1 may mean "complaint". It becomes "positive" only if a shipped model reads it so."""
    classes, as_typed = name_classes(train.labels), name_classes(train.labels, False)
    if classes == as_typed or not shipped:
        return as_typed
    sample = sample_of(train)
    scores = score_rows(shipped.predict_many(sample.texts))
    polarity = _total(scores, shipped, "positive") - _total(scores, shipped, "negative")
    is_one = np.array(class_indices(sample.labels, classes), bool)
    if is_one.all() or not is_one.any():
        return as_typed
    gap = polarity[is_one].mean() - polarity[~is_one].mean()
    return classes if gap > _MIN_POLARITY_GAP else as_typed


def recognize_task(train: Examples, classes: Sequence[str], shipped: Classifier | None) -> Task:
    looks_like_sentiment = read_sentiments(classes) is not None
    if sentiment_words(classes) or not shipped:
        return Task.SENTIMENT if looks_like_sentiment else Task.TOPICS
    sample = sample_of(train)
    scores, labels = score_rows(shipped.predict_many(sample.texts)), np.array(sample.labels)
    needed = _MIN_EXPLAINED_OF_RATINGS if looks_like_sentiment else _MIN_EXPLAINED
    if _explained_share(scores, sample.labels) >= needed:
        return Task.SENTIMENT
    praise = _total(scores, shipped, "positive")
    has_praise = any(praise[labels == label].mean() > 0.5 for label in set(sample.labels))
    mostly_complaints = _total(scores, shipped, "negative", "mixed").mean() > 0.5
    return Task.COMPLAINTS if mostly_complaints and not has_praise else Task.TOPICS


def _total(scores: Reals, model: Classifier, *labels: str) -> Reals:
    return np.asarray(scores @ np.isin(model.labels, labels))


def _explained_share(scores: Reals, labels: list[str]) -> float:
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss
    from sklearn.utils.class_weight import compute_sample_weight

    if (classes := len(set(labels))) < 2:
        return 0.0
    weights = compute_sample_weight("balanced", labels)
    fitted = LogisticRegression(C=3, max_iter=1000).fit(scores, labels, weights)
    loss = log_loss(labels, fitted.predict_proba(scores), sample_weight=weights)
    return float(1 - loss / np.log(classes))
