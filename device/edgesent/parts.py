"""From the scores of a text's pieces to its parts, and to the scores of a long text.

Both treat a text as multiple-instance learning does: it has a complaint if any piece of it has
one, and likewise praise. It is mixed if it has both, and neutral if it has neither.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from edgesent.labels import FOUR_SENTIMENTS
from edgesent.metrics import Reals
from edgesent.prediction import Part, Prediction, score_rows
from edgesent.segmentation import Span, cuts, sentences, standalone

Predict = Callable[[list[str]], list[Prediction]]
_Piece = tuple[Span, Reals]
"""Its scores are in the order of FOUR_SENTIMENTS."""

_NEGATIVE, _NEUTRAL, _POSITIVE, _MIXED = range(4)
# What each label of a piece counts as, given the text's. Thanks in a complaint is not praise.
COUNTS_AS = {
    _NEGATIVE: [_NEGATIVE, _NEUTRAL, _NEUTRAL, _NEGATIVE],
    _NEUTRAL: [_NEUTRAL, _NEUTRAL, _NEUTRAL, _NEUTRAL],
    _POSITIVE: [_NEUTRAL, _NEUTRAL, _POSITIVE, _POSITIVE],
    _MIXED: [_NEGATIVE, _NEUTRAL, _POSITIVE, _MIXED],
}
# How good a cut is, by the labels of its two sides. A side that is still mixed is cut again.
_CUT_VALUE = np.array([[0, 0, 1, 0.8], [0, 0, 0, 0], [1, 0, 0, 0.8], [0.8, 0, 0.8, 0.5]])
_WEIGHT_INSIDE_CLAUSE = 0.3
# Among many passages one may mislead by chance, so it must be this many times likelier than not.
_ODDS_NEEDED = 2
_MAX_CUT_DEPTH = 2
# Trying every cut takes up to a hundred passes over a sentence. Later ones stay mixed.
_MAX_CUTS = 20


@cache
def sentiment_columns(labels: tuple[str, ...]) -> NDArray[np.intp] | None:
    """Where each of FOUR_SENTIMENTS is among a model's labels, if they are just those."""
    names = [label.casefold() for label in labels]
    if sorted(names) != sorted(FOUR_SENTIMENTS):
        return None
    return np.array([names.index(name) for name in FOUR_SENTIMENTS])


def pool(scores: Reals, columns: NDArray[np.intp]) -> list[float]:
    """A text's scores from a row for each of its passages, by max pooling."""
    negative, _, positive, mixed = scores.T[columns] + 1e-9
    strongest = np.array([negative + mixed, positive + mixed]).max(axis=1).clip(0, 1 - 1e-9)
    complaint, praise = strongest / (strongest + _ODDS_NEEDED * (1 - strongest))
    only_complaint, only_praise = complaint * (1 - praise), praise * (1 - complaint)
    one_side, both = only_complaint + only_praise, complaint * praise
    # So far as a text is mixed, its polarity goes by the log odds of all its passages.
    log_odds = np.log(positive / negative) @ (positive + negative)
    in_favour = (1 - both) * only_praise + both * one_side * (1 + np.tanh(log_odds / 2)) / 2
    pooled = np.empty(len(columns))
    pooled[columns] = one_side - in_favour, 1 - one_side - both, in_favour, both
    return list(map(float, pooled.clip(0, 1)))


def find_parts(text: str, whole: Prediction, predict: Predict) -> list[Part]:
    """Sentences, with a mixed one cut in two. Their labels add up to that of the whole text."""
    labels, spans = tuple(whole.scores), sentences(text)
    columns = sentiment_columns(labels)
    if columns is None:
        scores = score_rows(predict([span.of(text) for span in spans]))
        return _labelled(spans, scores, labels, [labels.index(whole.label)])

    def score(spans: Sequence[Span]) -> list[_Piece]:
        rows = score_rows(predict([standalone(span.of(text)) for span in spans]))[:, columns]
        return list(zip(spans, rows, strict=True))

    names = [labels[column] for column in columns]
    label = names.index(whole.label)
    is_plain = label == _NEUTRAL or (len(spans) == 1 and label != _MIXED)
    pieces = [] if is_plain else score(spans)
    if label == _MIXED:
        pieces = _separated(text, pieces, score)
    if len(pieces) <= 1:
        return [Part(*span, whole.label, whole.confidence) for span in spans]
    spans, scores = [span for span, _ in pieces], np.array([row for _, row in pieces])
    scores = scores @ np.eye(len(names))[COUNTS_AS[label]]
    needs_both = label == _MIXED and _MIXED not in scores.argmax(axis=1)
    return _labelled(spans, scores, names, [_NEGATIVE, _POSITIVE] if needs_both else [label])


def _separated(
    text: str, pieces: list[_Piece], score: Callable[[Sequence[Span]], list[_Piece]]
) -> list[_Piece]:
    """The pieces of a mixed text, cut where that best separates praise from complaint."""
    budget = iter(range(_MAX_CUTS, 0, -1))

    def cut(piece: _Piece, depth: int) -> list[_Piece]:
        span, scores = piece
        is_wanted = depth < _MAX_CUT_DEPTH and scores.argmax() == _MIXED
        if not (options := list(cuts(text, span)) if is_wanted and next(budget, 0) else []):
            return [piece]
        lefts, rights = score([c.left for c in options]), score([c.right for c in options])
        values = [
            left @ _CUT_VALUE @ right * (1 if option.between_clauses else _WEIGHT_INSIDE_CLAUSE)
            for option, (_, left), (_, right) in zip(options, lefts, rights, strict=True)
        ]
        best = int(np.argmax(values))
        return cut(lefts[best], depth + 1) + cut(rights[best], depth + 1)

    return [part for piece in pieces for part in cut(piece, 0)]


def _labelled(
    spans: Sequence[Span], scores: Reals, labels: Sequence[str], required: list[int]
) -> list[Part]:
    """Each span takes its best label, except that each required label goes to its best span."""
    chosen, free = scores.argmax(axis=1), np.ones(len(spans), bool)
    for label in sorted(required, key=lambda label: label not in chosen):
        best = np.where(free, scores[:, label] + (chosen == label), -1).argmax()
        chosen[best], free[best] = label, False
    return [
        Part(*span, labels[label], min(float(row[label]), 1.0))
        for span, label, row in zip(spans, chosen, scores, strict=True)
    ]
