"""Matching a data file's labels to a model's, when the two name sentiments differently."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgesent.errors import DataError
from edgesent.labels import FOUR_SENTIMENTS, SENTIMENTS, class_indices, label_key, listed
from edgesent.metrics import Reals

_THREE = FOUR_SENTIMENTS[:3]
_WORDS = {name: name for name in FOUR_SENTIMENTS} | {"bad": "negative", "good": "positive"}
_INTENSIFIER = re.compile(r"^(?:very|extremely|somewhat|slightly)[ _-]")
_STARS = re.compile(r"([0-5](?:[.,]\d)?)\s*(/\s*5|out of 5)?\s*(stars?|[★⭐])?")
_STAR_SIGNS = re.compile(r"([★⭐]{1,5})☆*")
# The numberings that public corpora and rating tools use, smallest first.
_NUMBERINGS = (
    {"0": "negative", "1": "positive"},
    {"-1": "negative", "0": "neutral", "1": "positive", "+1": "positive"},
    {"0": "negative", "1": "neutral", "2": "positive"},
    {"0": "negative", "1": "negative", "2": "neutral", "3": "positive", "4": "positive"},
)


@dataclass(frozen=True)
class LabelMatch:
    """How to compare a model's scores with a data file's labels."""

    labels: tuple[str, ...]
    """Those of the model's labels that are compared."""
    columns: list[int]
    """Their places among the model's labels."""
    rows: list[int]
    """The rows whose label the model has."""
    truth: NDArray[np.intp]
    """For each of those rows, an index into `labels`."""
    notes: tuple[str, ...] = ()
    """Sentences that tell the user what was done."""

    def scores(self, scores: Reals) -> Reals:
        """From all rows and labels, the compared ones, scaled so that each row sums to 1."""
        kept = np.maximum(scores[np.ix_(self.rows, self.columns)], 1e-30)
        return np.asarray(kept / kept.sum(axis=1, keepdims=True))


def match_labels(labels: Sequence[str], model_labels: Sequence[str]) -> LabelMatch:
    """A sentiment model is compared on the labels that both it and the data have."""
    columns = {label_key(label): at for at, label in enumerate(model_labels)}
    if not {*SENTIMENTS} <= columns.keys() <= {*FOUR_SENTIMENTS}:
        truth = np.array(class_indices(labels, model_labels))
        return LabelMatch(tuple(model_labels), [*columns.values()], [*range(len(labels))], truth)
    meanings = read_sentiments(labels)
    if meanings is None:
        raise DataError(
            f"the data has the labels {listed(sorted(set(labels)))}, and the model's are "
            f"{listed(model_labels)}; write those in the label column, or stars from 1 to 5"
        )
    used = set(meanings.values())
    compared = [name for name in columns if name in used or not {*SENTIMENTS} <= used]
    rows = [row for row, label in enumerate(labels) if meanings[label] in compared]
    if not rows:
        raise DataError(f"no row has one of the model's labels, {listed(model_labels)}")
    notes = [
        _renaming_note(meanings),
        _restriction_note(compared, columns),
    ]
    if missing := used - columns.keys():
        notes.append(
            f"The model has no label {_either(missing)}, so those rows were left out "
            f"({len(labels) - len(rows):,} of {len(labels):,})."
        )
    return LabelMatch(
        tuple(model_labels[columns[name]] for name in compared),
        [columns[name] for name in compared],
        rows,
        np.array([compared.index(meanings[labels[row]]) for row in rows]),
        tuple(filter(None, notes)),
    )


def read_sentiments(labels: Iterable[str]) -> dict[str, str] | None:
    """Which of FOUR_SENTIMENTS each label means, or None if that is ambiguous."""
    keys = {label: label_key(label) for label in set(labels)}
    words = {label: _WORDS.get(_INTENSIFIER.sub("", key)) for label, key in keys.items()}
    others = {keys[label] for label, word in words.items() if not word}
    numbering = _numbering(others) or _star_ratings(others)
    if others and not numbering:
        return None
    return {label: words[label] or numbering[keys[label]] for label in sorted(keys, key=str.lower)}


def _numbering(keys: set[str]) -> dict[str, str]:
    """Beyond 0 and 1, both ends must occur: 1 and 2 alone could be two classes or two stars."""
    if keys <= _NUMBERINGS[0].keys():
        return _NUMBERINGS[0]
    for numbering in _NUMBERINGS[1:]:
        lowest, highest = min(numbering, key=int), max(numbering, key=int)
        if lowest in keys <= numbering.keys() and (highest in keys or lowest == "-1"):
            return numbering
    return {}


def _star_ratings(keys: set[str]) -> dict[str, str]:
    stars, is_clear = {}, False
    for key in keys:
        if match := _STAR_SIGNS.fullmatch(key.replace("\N{VARIATION SELECTOR-16}", "")):
            stars[key], is_clear = float(len(match[1])), True
        elif match := _STARS.fullmatch(key):
            stars[key] = float(match[1].replace(",", "."))
            is_clear |= stars[key] > 4 or bool(match[2] or match[3])
    if not is_clear or len(stars) < len(keys) or max(stars.values()) > 5:
        return {}
    return {key: _THREE[(count > 2.5) + (count >= 3.5)] for key, count in stars.items()}


def _renaming_note(meanings: dict[str, str]) -> str:
    groups = {
        name: [label for label, meant in meanings.items() if meant == name != label_key(label)]
        for name in FOUR_SENTIMENTS
    }
    readings = [f"{listed(group)} as {name}" for name, group in groups.items() if group]
    return f"Read the labels {'; '.join(readings)}." if readings else ""


def _restriction_note(compared: list[str], model_labels: Collection[str]) -> str:
    if not (others := set(model_labels) - set(compared)):
        return ""
    how = "polarity" if len(compared) == len(SENTIMENTS) else "the data's labels"
    return (
        f"Compared by {how}: no row is labelled {_either(others)}, so the model's answer is "
        f"whichever of {_either(compared)} scores highest."
    )


def _either(names: Iterable[str]) -> str:
    return " or ".join(sorted(names, key=FOUR_SENTIMENTS.index))
