"""Corrections: the right labels for texts that a sentiment model mostly got wrong."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgesent.classifier import Classifier
from edgesent.examples import Examples
from edgesent.labels import FOUR_SENTIMENTS, class_indices, label_key
from edgesent.metrics import softmax
from edgesent.parts import COUNTS_AS
from edgesent.segmentation import MAX_SHORT_CHARACTERS, passages
from edgesent.tokenizer import Tokenizer
from edgesent_train import forward
from edgesent_train.corpus import Corpus, can_be_split, rows_by_text
from edgesent_train.rehearsal import Ids, general_rows
from edgesent_train.softlabels import read_soft_labels
from edgesent_train.task import Task
from edgesent_train.weights import Floats, Weights

log = logging.getLogger(__name__)

# From here on, ordinary fine-tuning has enough rows, whoever chose them.
_MAX_UNANNOUNCED_ROWS = 500
_NEGATIVE, _, _POSITIVE, _MIXED = range(4)


def are_sentiments(labels: Sequence[str]) -> bool:
    return set(map(label_key, set(labels))) <= set(FOUR_SENTIMENTS)


def look_like_corrections(path: Path, rows: Examples, model: Classifier) -> bool:
    """By the name that the console gives its export, or by being few and mostly mistakes."""
    if "correction" in path.name.casefold():
        return True
    if len(rows) >= _MAX_UNANNOUNCED_ROWS:
        return False
    answers = zip(model.predict_many(rows.texts), map(label_key, rows.labels), strict=True)
    settled = sum(answer.label == label and not answer.uncertain for answer, label in answers)
    return 2 * settled < len(rows) or not can_be_split(rows)


def corpus_of_corrections(name: str, rows: Examples, languages: Sequence[str]) -> Corpus:
    """Every correction is learned. The dev rows are general texts, to show any forgetting."""
    copies = rows_by_text(rows.texts)
    if repeats := len(rows) - len(copies):
        log.info("left out %d rows whose text has a label higher up in the file", repeats)
    train = rows.select([first for first, *_ in copies])  # the console writes the newest first
    labels = [FOUR_SENTIMENTS[at] for at in class_indices(train.labels, FOUR_SENTIMENTS)]
    return Corpus(
        name,
        FOUR_SENTIMENTS,
        replace(train, labels=labels),
        dev=general_rows(languages)[1],
        test=Examples(),
        taught=read_soft_labels((), FOUR_SENTIMENTS),
        task=Task.CORRECTIONS,
        languages=tuple(languages),
    )


def passage_targets(
    rows: Examples, weights: Weights, tokenizer: Tokenizer
) -> tuple[list[Ids], Floats, list[int]]:
    """Each passage's ids, its target scores, and the row that it comes from.

    A long text is scored passage by passage, so it is learned that way too.
    """
    sequences, targets, sources = [], [], []
    for row, (text, label) in enumerate(zip(rows.texts, rows.labels, strict=True)):
        is_long = len(text) > MAX_SHORT_CHARACTERS
        texts = [span.of(text) for span in passages(text)] if is_long else [text]
        sequences += [tokenizer.encode(each).ids for each in texts]
        sources += [row] * len(texts)
        targets.append(FOUR_SENTIMENTS.index(label))
    scores = softmax(forward.logits(weights, sequences))
    by_row = np.split(scores, np.flatnonzero(np.diff(sources)) + 1)
    return sequences, np.vstack([*map(_agreeing, by_row, targets)], dtype=np.float32), sources


def _agreeing(scores: Floats, label: int) -> Floats:
    """The least change that gives the whole text this label, as in mi-SVM (Andrews et al. 2002)."""
    one_hot = np.eye(len(FOUR_SENTIMENTS), dtype=np.float32)
    targets: Floats = scores @ one_hot[COUNTS_AS[label]]
    if label != _MIXED:
        targets[targets[:, label].argmax()] = one_hot[label]
        return targets
    worst, best = (
        scores[:, [side, _MIXED]].sum(axis=1).argmax() for side in (_NEGATIVE, _POSITIVE)
    )
    targets[[worst, best]] = one_hot[[_NEGATIVE, _POSITIVE] if worst != best else _MIXED]
    return targets
