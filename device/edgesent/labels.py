"""Label names: which spellings mean the same class."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from edgesent.errors import DataError
from edgesent.limits import MAX_LABELS

SENTIMENTS = ("negative", "positive")
FOUR_SENTIMENTS = ("negative", "neutral", "positive", "mixed")
_SENTIMENT_SPELLINGS = {
    **dict.fromkeys(("negative", "0", "-1"), 0),
    **dict.fromkeys(("positive", "1", "+1"), 1),
}
_SHORT_FORMS = {"neg": "negative", "neu": "neutral", "pos": "positive"}


def label_key(label: str) -> str:
    key = unicodedata.normalize("NFKC", label).casefold().strip().removesuffix(".")
    key = _SHORT_FORMS.get(key, key)
    # Spreadsheets write the class 1 as 1.0.
    whole, _, fraction = key.partition(".")
    return whole if whole.lstrip("+-").isdecimal() and not fraction.strip("0") else key


def _are_sentiments(keys: set[str]) -> bool:
    # Beside -1, a 0 means neutral.
    return keys <= _SENTIMENT_SPELLINGS.keys() and not {"-1", "0"} <= keys


def name_classes(labels: Iterable[str], digits_are_sentiments: bool = True) -> tuple[str, ...]:
    """The classes in a column of labels, each under its commonest spelling."""
    names: dict[str, str] = {}
    counts = Counter(label.strip() for label in labels)
    for label, _ in counts.most_common():
        names.setdefault(label_key(label), label)
    if _are_sentiments(set(names)) and len({_SENTIMENT_SPELLINGS[key] for key in names}) == 2:
        if digits_are_sentiments or len(names) > 2 or names.keys() & SENTIMENTS:
            return SENTIMENTS
    elif len(names) < 2 or _are_sentiments(set(names)):
        raise DataError(
            f"every row has the label {listed(names)}; a model needs two classes, "
            "so add rows of another"
        )
    if len(names) > min(MAX_LABELS, max(counts.total() / 2, 10)):
        raise DataError(
            f"the labels are not classes: they take {len(names):,} values ({listed(names)}) in "
            f"{counts.total():,} rows; group them into at most {MAX_LABELS} that recur, "
            "or name another --label-column"
        )
    return tuple(names[key] for key in sorted(names))


def class_indices(labels: Sequence[str], classes: Sequence[str]) -> list[int]:
    keys = {label: label_key(label) for label in set(labels)}
    indices = {label_key(name): index for index, name in enumerate(classes)}
    if tuple(classes) == SENTIMENTS:
        indices = dict(_SENTIMENT_SPELLINGS)
        if {"-1", "0"} <= set(keys.values()):
            del indices["0"]
    if unknown := sorted(label for label, key in keys.items() if key not in indices):
        raise DataError(
            f"the data has the labels {listed(unknown)}, and the model's are {listed(classes)}"
        )
    return [indices[keys[label]] for label in labels]


def listed(labels: Iterable[str]) -> str:
    shown = [repr(label[:30]) for label in labels]
    return ", ".join(shown[:6] + ["..."] * (len(shown) > 6))
