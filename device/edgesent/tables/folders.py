"""Folders: one with a folder of texts for each class, or one of splits."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from edgesent.errors import DataError
from edgesent.limits import MAX_CELL_CHARACTERS
from edgesent.tables import Row, Table, table_suffix
from edgesent.tables.text import decoded, not_text

log = logging.getLogger(__name__)

SPLIT_NAMES = {"train": "train", "dev": "dev", "validation": "dev", "test": "test"}


def find_splits(path: Path) -> dict[str, Path]:
    """The entries named train, dev (or validation) and test. Without those, all is train."""
    if not path.is_dir():
        return {"train": path}
    splits: dict[str, Path] = {}
    ignored = []
    for entry in _entries(path):
        stem = entry.name.lower().removesuffix(".gz").removesuffix(table_suffix(entry))
        # A folder that holds texts, and not folders, is a class that happens to be named "train".
        split = SPLIT_NAMES.get(stem) if entry.is_file() or _classes(entry) else None
        if split is None:
            ignored.append(entry.name)
        elif splits.setdefault(split, entry) != entry:
            raise DataError(
                f"{splits[split]} and {entry.name} are both the {split} split; keep one"
            )
    if splits and ignored:
        log.info("%s: ignored %s", path, ", ".join(ignored))
    return splits or {"train": path}


def read(folder: Path, encoding: str) -> Table:
    if not _classes(folder):
        raise DataError(
            f"{folder} has no file named train, dev, validation or test, and no folder for each "
            "class; name a file in it"
        )
    skipped: Counter[str] = Counter()
    return Table(str(folder), ["file", "label", "text"], _rows(folder, encoding, skipped), skipped)


def _rows(folder: Path, encoding: str, skipped: Counter[str]) -> Iterator[Row]:
    for number, path in enumerate(sorted(folder.rglob("*")), start=1):
        name = path.relative_to(folder)
        if path.is_dir() or any(map(_is_hidden, name.parts)):
            continue
        if len(name.parts) == 1 or path.suffix.lower() not in ("", ".txt"):
            skipped["files that are not .txt files in a class's folder"] += 1
            continue
        try:
            with decoded(path.open("rb"), encoding) as file:
                text = file.read(MAX_CELL_CHARACTERS + 1).replace("\r\n", "\n").strip()
        except UnicodeError:
            raise not_text(path, encoding) from None
        yield Row(number, [name.as_posix(), name.parts[0], text])


def _classes(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if entry.is_dir()]


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not _is_hidden(entry.name))


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))
