"""Samples the written rows that `edgesent build` rehearses while it learns corrections."""

import gzip

from edgesent import Classifier
from edgesent.files import write_atomically
from edgesent_train.rehearsal import SHIPPED_TEXTS
from recipes.sources import WRITTEN, split, written_rows

_MAX_ROWS, _MAX_CHARACTERS = 7000, 200


def recipe() -> None:
    for language in Classifier.load().languages:
        files = sorted(WRITTEN.glob(f"{language}_*.tsv"))
        names = [file.stem for file in files if file.read_bytes().startswith(b"label\ttext")]
        rows = {
            t: label for n in names for t, label in written_rows(n) if len(t) <= _MAX_CHARACTERS
        }
        lines = sorted(f"{label}\t{text}\n" for text, label in split([*rows.items()], _MAX_ROWS)[0])
        packed = gzip.compress("".join(lines).encode(), mtime=0)
        write_atomically(SHIPPED_TEXTS / f"{language}.tsv.gz", packed)


if __name__ == "__main__":
    recipe()
