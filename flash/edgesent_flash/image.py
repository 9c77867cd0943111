"""A new disk image from an old one. mtools reads and writes its FAT partition, without root."""

import lzma
import os
import re
import shutil
import struct
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from edgesent.errors import EdgesentError
from edgesent.files import atomic_file
from edgesent_flash.card import Plan, plan_card
from edgesent_flash.hooks import check_system
from edgesent_flash.payload import Files, is_secret

_SECTOR, _CHUNK = 512, 1 << 20
_FIRST_PARTITION = struct.Struct("<450xB3xII48x2s")
_FAT_TYPES = (0x04, 0x06, 0x0B, 0x0C, 0x0E)
_MAX_BOOT = 2 << 30
# The earliest date that FAT can store. A fixed date makes the image reproducible.
_FIXED_DATE = {"SOURCE_DATE_EPOCH": "315532800", "TZ": "UTC", "LC_ALL": "C.UTF-8"}


def flash_image(source: Path, out: Path | None, payload: Callable[[], Files]) -> Plan:
    """Writes a copy of the image with the payload added. With no `out`, it only plans."""
    if not shutil.which("mcopy"):
        raise EdgesentError(
            "an image needs mtools (`sudo apt install mtools`, or `brew install mtools`); "
            "or write it to a card, and flash the card's boot partition"
        )
    with _opened(source) as old, TemporaryDirectory() as scratch:
        boot = Path(scratch, "boot")
        fat = _Fat(Path(scratch, "fat"))
        start, size = _boot_partition(source, old.read(_SECTOR))
        old.seek(start)
        with fat.path.open("wb") as file:
            _copy(old, file, size)
        if fat.path.stat().st_size < size:
            raise EdgesentError(f"{source} is incomplete; download it again")
        fat.extract(boot)
        check_system(boot, str(source))
        files = payload()
        plan = plan_card(boot, files)
        if any(map(is_secret, plan.outdated)):  # mtools would not overwrite their bytes
            raise EdgesentError(f"{source} holds credentials already; start from the stock image")
        plan.check_room(fat.free_bytes(), str(source))
        if out:
            fat.apply_plan(plan, boot)
            with (
                atomic_file(out, private=any(map(is_secret, files))) as new,
                fat.path.open("rb") as flashed,
            ):
                old.seek(0)
                _copy(old, new, start)
                _copy(flashed, new)
                old.seek(start + size)
                _copy(old, new)
        return plan


class _Fat:
    def __init__(self, path: Path) -> None:
        self.path = path

    def extract(self, folder: Path) -> None:
        folder.mkdir()
        self._run("mcopy", "-sn", "::", str(folder))

    def free_bytes(self) -> int:
        free = re.findall(rb"([\d ]+) bytes free", self._run("mdir", "::"))
        return int(free[-1].replace(b" ", b""))

    def apply_plan(self, plan: Plan, extracted: Path) -> None:
        for name in plan.outdated:
            self._run("mdel", f"::{name}")
        for name, contents in plan.writes.items():
            for parent in reversed(Path(name).parents):
                if not (extracted / parent).exists():
                    (extracted / parent).mkdir()
                    self._run("mmd", f"::{parent.as_posix()}")
            self._run("mcopy", "-o", "-", f"::{name}", contents=contents)

    def _run(self, tool: str, *arguments: str, contents: bytes = b"") -> bytes:
        done = subprocess.run(
            [tool, "-i", self.path, *arguments],
            input=contents,
            capture_output=True,
            env=os.environ | _FIXED_DATE | {"MTOOLS_SKIP_CHECK": "1"},
        )
        if done.returncode:
            reason = done.stderr.decode(errors="replace").strip()
            raise EdgesentError(f"cannot use the image's boot partition ({reason})")
        return done.stdout


@contextmanager
def _opened(source: Path) -> Iterator[IO[bytes]]:
    try:
        with lzma.open(source) if source.suffix.lower() == ".xz" else source.open("rb") as file:
            yield file
    except (lzma.LZMAError, EOFError) as error:
        raise EdgesentError(f"{source} is incomplete or damaged; download it again") from error


def _boot_partition(source: Path, table: bytes) -> tuple[int, int]:
    kind, start, sectors, mark = _FIRST_PARTITION.unpack(table.ljust(_SECTOR))
    if mark != b"\x55\xaa" or kind not in _FAT_TYPES or (start + sectors) * _SECTOR > _MAX_BOOT:
        raise EdgesentError(f"{source} is not a Raspberry Pi image: it has no FAT boot partition")
    return start * _SECTOR, sectors * _SECTOR


def _copy(source: IO[bytes], target: IO[bytes], size: int = 1 << 62) -> None:
    """Writes a sparse file, since much of an image is zeros."""
    while chunk := source.read(min(_CHUNK, size)):
        size -= len(chunk)
        if chunk == bytes(len(chunk)):
            target.seek(len(chunk), os.SEEK_CUR)
        else:
            target.write(chunk)
    target.truncate()
