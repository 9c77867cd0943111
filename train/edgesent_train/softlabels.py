"""The soft-label file: a line that names the labels, then a line of scores for each text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson

from edgesent.errors import DataError
from edgesent.examples import skip_reason
from edgesent.formats import migrate
from edgesent.labels import class_indices, label_key
from edgesent_train.weights import Floats

FORMAT_VERSION = 1

_LINE = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY


@dataclass(frozen=True)
class SoftLabels:
    texts: list[str]
    scores: Floats
    """A row for each text and a column for each class."""

    def __len__(self) -> int:
        return len(self.texts)

    def select(self, indices: list[int]) -> "SoftLabels":
        return SoftLabels([self.texts[i] for i in indices], self.scores[indices])


def header_line(labels: Sequence[str], **origin: str) -> bytes:
    return orjson.dumps({"format": FORMAT_VERSION, "labels": labels, **origin}, option=_LINE)


def score_lines(rows: SoftLabels) -> bytes:
    return b"".join(
        orjson.dumps({"text": text, "scores": scores}, option=_LINE)
        for text, scores in zip(rows.texts, rows.scores, strict=True)
    )


def read_soft_labels(paths: Iterable[Path], classes: Sequence[str]) -> SoftLabels:
    """The rows of all these files, scored over `classes`."""
    texts, scores = [], [np.empty((0, len(classes)), np.float32)]
    for path in paths:
        labels, rows = _read(path)
        texts += rows.texts
        try:
            scores.append(rows.scores @ _shares(labels, classes))
        except DataError as error:
            raise DataError(f"{path}: {error}; rename them with `teach --labels`") from None
    return SoftLabels(texts, np.concatenate(scores))


def _read(path: Path) -> tuple[list[str], SoftLabels]:
    texts, scores, number = [], [], 1
    try:
        with path.open("rb") as file:
            stored = orjson.loads(file.readline())
            header = migrate(stored, f"{path} holds soft labels", FORMAT_VERSION, error=DataError)
            labels = [str(label) for label in header["labels"]]
            for number, line in enumerate(file, start=2):  # noqa: B007 - the error names it
                if not line.strip():
                    continue
                row = orjson.loads(line)
                if not _is_scored_text(row["text"], row["scores"], len(labels)):
                    raise ValueError
                texts.append(row["text"])
                scores.append(row["scores"])
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError):
        raise DataError(
            f"{path}, line {number}: not soft labels as `edgesent teach` writes them"
        ) from None
    return labels, SoftLabels(texts, np.array(scores, np.float32).reshape(-1, len(labels)))


def _is_scored_text(text: object, scores: list[float], labels: int) -> bool:
    are_probabilities = len(scores) == labels and min(scores) >= 0 and abs(sum(scores) - 1) < 0.02
    return are_probabilities and isinstance(text, str) and not skip_reason(text)


def _shares(labels: Sequence[str], classes: Sequence[str]) -> Floats:
    """A matrix from labels to classes. Neutral and mixed, if not classes, are spread evenly."""
    shares = np.full((len(labels), len(classes)), 1 / len(classes), np.float32)
    shared = {"neutral", "mixed"} - set(map(label_key, classes))
    named = [at for at, label in enumerate(labels) if label_key(label) not in shared]
    indices = class_indices([labels[at] for at in named], classes)
    if missing := [name for at, name in enumerate(classes) if at not in indices]:
        raise DataError(f"none of its labels is the class {missing[0]!r}")
    shares[named] = np.eye(len(classes))[indices]
    return shares
