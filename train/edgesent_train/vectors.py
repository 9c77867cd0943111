"""Pretrained word vectors, in the text format of word2vec, GloVe and fastText."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from edgesent.errors import DataError
from edgesent.files import write_atomically
from edgesent.tokenizer import MAX_WORD_LENGTH, split_words
from edgesent_train.weights import Floats

SHIPPED_VECTORS, SHIPPED_WIDTH = Path(__file__).with_name("word_vectors"), 128

_MAX_WORDS = 30_000
_WIDTH_OF_VIEW = 96


def commonest_words(texts: Iterable[str]) -> list[str]:
    counts = Counter(w for text in texts for w in split_words(text) if len(w) <= MAX_WORD_LENGTH)
    return [word for word, _ in counts.most_common(_MAX_WORDS)]


def reduce_dimensions(views: Floats) -> Floats:
    """The principal components of each layer's word vectors, concatenated and scaled alike."""
    return np.hstack([principal_components(view, _WIDTH_OF_VIEW) for view in views])


def principal_components(vectors: Floats, width: int) -> Floats:
    centred = vectors - vectors.mean(axis=0)
    components = centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, : -width - 1 : -1]
    # Partial whitening: a few directions would otherwise dominate the rest.
    components /= np.sqrt(components.std(axis=0)) + 1e-6
    return np.asarray(components / (components.std() or 1.0))


def shipped_vectors(pieces: Sequence[str]) -> Floats:
    """A row for each piece, of zeros where there is no vector. The languages share no word."""
    table = np.zeros((len(pieces), SHIPPED_WIDTH), np.float32)
    rows = {piece: row for row, piece in enumerate(pieces)}
    for path in sorted(SHIPPED_VECTORS.glob("*.npz")):
        with np.load(path) as stored:
            for word, vector in zip(stored["words"].tolist(), stored["vectors"], strict=True):
                if word in rows:
                    table[rows[word]] = vector
    return table


def write_vectors(path: Path, words: Sequence[str], vectors: Floats) -> None:
    lines = [f"{len(words)} {vectors.shape[1]}\n"]
    for word, vector in zip(words, vectors.tolist(), strict=True):
        lines.append(f"{word} {' '.join(f'{value:.3f}' for value in vector)}\n")
    write_atomically(path, "".join(lines).encode())


def read_vectors(path: Path, pieces: Sequence[str]) -> Floats:
    """A row for each piece, of zeros where the file has none. Of two spellings the first counts."""
    wanted = {piece: row for row, piece in enumerate(pieces)}
    found: dict[int, Floats] = {}
    width = number = 0
    try:
        with path.open(encoding="utf-8-sig", newline="\n") as file:
            for number, line in enumerate(file, start=1):
                word, *rest = line.split(maxsplit=1) or [""]
                is_count = number == 1 and line.replace(" ", "", 1).strip().isdecimal()
                if is_count or (row := wanted.pop(word.lower(), None)) is None:
                    continue
                found[row] = vector = np.array(rest[0].split(), np.float32)
                width = width or len(vector)
                if len(vector) != width or not np.isfinite(vector).all():
                    raise ValueError
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise DataError(f"{path} is not UTF-8 text; binary vector files are not read") from None
    except (ValueError, IndexError):
        raise DataError(f"{path}, line {number}: not a word and its vector of numbers") from None
    if not found:
        raise DataError(f"{path} has a vector for no word of the training texts")
    table = np.zeros((len(pieces), width), np.float32)
    table[list(found)] = list(found.values())
    return table / np.float32(table[list(found)].std() or 1.0)
