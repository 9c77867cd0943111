"""Having a teacher label texts, a part at a time, so that an interruption loses little."""

import hashlib
import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

import orjson
from tqdm import tqdm

from edgesent.errors import DataError
from edgesent_train.softlabels import SoftLabels, header_line, score_lines
from edgesent_train.weights import Floats

log = logging.getLogger(__name__)

_PART_CHARACTERS = 300_000


def teach(
    texts: list[str],
    score: Callable[[list[str]], Floats],
    teacher: str,
    labels: Sequence[str],
    out: Path,
) -> None:
    """`out` appears only when it is whole. Until then the work is in `out`.partial."""
    digest = hashlib.sha256(orjson.dumps(texts)).hexdigest()
    partial = out.with_name(f"{out.name}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    with partial.open("a+b") as file:
        done = _resume(file, header_line(labels, teacher=teacher, texts_sha256=digest))
        with tqdm(total=len(texts), initial=done, unit="text", leave=False, disable=None) as bar:
            while part := _next_part(texts, done):
                file.write(score_lines(SoftLabels(part, score(part))))
                file.flush()
                os.fsync(file.fileno())
                done += len(part)
                bar.update(len(part))
    partial.replace(out)


def _resume(file: BinaryIO, header: bytes) -> int:
    """How many texts are done. A line that was cut short is dropped."""
    file.seek(0)
    first = file.readline()
    if not header.startswith(first):
        raise DataError(
            f"{file.name} is unfinished work for other texts, labels or teacher; "
            "repeat its command to finish it, or delete it"
        )
    lengths = [len(line) for line in file if line.endswith(b"\n")]
    file.write(header[len(first) :])
    file.truncate(len(header) + sum(lengths))
    if lengths:
        log.info(f"resuming after {len(lengths):,} texts")
    return len(lengths)


def _next_part(texts: list[str], start: int) -> list[str]:
    end, room = start, _PART_CHARACTERS
    while end < len(texts) and room > 0:
        end, room = end + 1, room - len(texts[end])
    return texts[start:end]
