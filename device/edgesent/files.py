"""Writing files so that an interruption leaves the old contents or the new, never a mixture."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import orjson

from edgesent.errors import EdgesentError


@contextmanager
def atomic_file(path: Path, private: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, and its permissions, if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            with suppress(OSError):  # there is no such file, or its disk has no permissions
                draft.chmod(0o600) if private else shutil.copymode(path, draft)
            with open(file.fileno(), "wb", closefd=False) as view:
                yield view  # the caller may close it
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_dir(folder: Path) -> Iterator[Path]:
    """A folder whose entries join those of `folder`, or replace them, if the block succeeds."""
    folder = folder.resolve()
    with TemporaryDirectory(".part", f".{folder.name}.", nearest_existing(folder)) as scratch:
        draft = Path(scratch, "new")
        draft.mkdir()
        yield draft
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            draft.rename(folder)
            return
        for entry in sorted(draft.iterdir()):
            if (earlier := folder / entry.name).is_dir() and entry.is_dir():
                earlier.rename(Path(scratch, f"old-{entry.name}"))
            entry.replace(earlier)


def check_output_file(path: Path, force: bool) -> None:
    if path.is_dir():
        raise EdgesentError(f"{path} is a folder; --out names a file")
    if path.exists() and not force:
        raise EdgesentError(f"{path} exists; choose another --out, or add --force")


def check_not_replaced(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuses to replace an input, a folder that holds one, or a file in an input folder."""
    existing = [path for path in map(Path.resolve, outputs) if path.exists()]
    for output, source in product(existing, filter(os.path.exists, inputs)):
        # A model file may be kept in its run folder, but it is never read from there.
        is_input_file = _is_within(output, source) and output.suffix != ".tflite"
        if is_input_file or _is_within(source, output):
            relation = "is" if output.samefile(source) else "overlaps"
            raise EdgesentError(
                f"{output} {relation} the input {source}, and is never replaced; "
                "keep the input somewhere else, or choose another --out"
            )


def _is_within(path: Path, other: Path) -> bool:
    """By the file itself, so that no link or other spelling can hide it."""
    return any(map(other.samefile, [path, *path.resolve().parents]))


def nearest_existing(path: Path) -> Path:
    return next(filter(Path.exists, [path, *path.parents]))


def write_atomically(path: Path, contents: bytes) -> None:
    with atomic_file(path) as file:
        file.write(contents)


def write_json(path: Path, value: object) -> None:
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
    write_atomically(path, orjson.dumps(value, option=options))
