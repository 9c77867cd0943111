"""Putting a payload on a mounted boot partition, or in a folder to copy: plan, then write."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import orjson

from edgesent import formats
from edgesent.errors import EdgesentError
from edgesent.files import atomic_dir, nearest_existing, write_atomically
from edgesent_flash import install
from edgesent_flash.hooks import hooks
from edgesent_flash.payload import Files, is_secret

# Space for directory entries, each file's last cluster, and the Pi's own kernel updates.
_SPARE_BYTES = 4 << 20
_STAGING = ".edgesent.part"
_INSTALLER_OUTPUT = {install.INSTALLED, install.RESULT, install.RECEIPT}


@dataclass(frozen=True)
class Plan:
    outdated: list[str]
    """The files of an earlier payload that are removed or replaced."""
    writes: Files
    """In order: the manifest follows the files that it lists, and the hook comes last."""

    def check_room(self, free_bytes: int, name: str) -> None:
        needed = sum(map(len, self.writes.values())) + _SPARE_BYTES
        if needed > free_bytes:
            raise EdgesentError(
                f"{name} has no room: this takes {needed / 1e6:.0f} MB, and "
                f"{free_bytes / 1e6:.0f} MB are free"
            )


def plan_card(boot: Path, payload: Files) -> Plan:
    plan = plan_folder(boot / install.FOLDER, payload)
    writes = {f"{install.FOLDER}/{name}": contents for name, contents in plan.writes.items()}
    writes |= {name: data for name, data in hooks(boot).items() if not _holds(boot / name, data)}
    return Plan([f"{install.FOLDER}/{name}" for name in plan.outdated], writes)


def plan_folder(folder: Path, payload: Files) -> Plan:
    """A file is only ever removed or replaced if the folder's manifest shows that it is ours."""
    paths = [*folder.glob("*"), *folder.glob("*/[!.]*")]
    present = {path.relative_to(folder).as_posix() for path in paths}
    changed = {name for name in present if not _holds(folder / name, payload.get(name))}
    ours = _listed_in_manifest(folder)
    for name in sorted(present - ours):
        if name in payload or name in _INSTALLER_OUTPUT or is_secret(name):
            raise EdgesentError(f"{folder / name} is not from `edgesent flash`; move it away")
    writes = {name: data for name, data in payload.items() if name not in present - changed}
    return Plan(sorted(changed & ours), writes)


def apply_plan(plan: Plan, folder: Path) -> None:
    """Nothing in the folder changes until all the new files have been written beside it."""
    if not folder.exists():
        with atomic_dir(folder) as draft:
            return apply_plan(plan, draft)
    staging = folder / _STAGING
    try:
        _discard(staging)  # A card that was pulled out may still have one.
        staging.mkdir(0o700)
        for name, contents in plan.writes.items():
            write_atomically(staging / name, contents)
        try:
            _move_in(plan, staging, folder)
        except KeyboardInterrupt:  # Half of each payload would be of no use.
            _move_in(plan, staging, folder)
            raise
    finally:
        _discard(staging)


def free_bytes(folder: Path) -> int:
    return shutil.disk_usage(nearest_existing(folder)).free


def _move_in(plan: Plan, staging: Path, folder: Path) -> None:
    """A second call finishes what the first one left."""
    staged = [name for name in plan.writes if (staging / name).exists()]
    for name in staged:
        mode = 0o700 if is_secret(name) else 0o777
        (folder / name).parent.mkdir(mode, parents=True, exist_ok=True)
        with suppress(OSError):  # There is no such file, or its disk has no permissions.
            shutil.copymode(folder / name, staging / name)
    for name in plan.outdated:
        if is_secret(name) and (name in staged or name not in plan.writes):
            install.wipe(folder / name)
        elif name not in plan.writes:
            (folder / name).unlink(missing_ok=True)
    for name in staged:
        (staging / name).replace(folder / name)
    for name in plan.outdated:
        with suppress(OSError):  # It is not empty.
            (folder / name).parent.rmdir()


def _discard(staging: Path) -> None:
    for secrets in list(staging.rglob(install.SECRETS)):
        install.wipe(secrets)
    shutil.rmtree(staging, ignore_errors=True)


def _listed_in_manifest(folder: Path) -> set[str]:
    path = folder / install.MANIFEST
    try:
        stored = orjson.loads(path.read_bytes())
        secrets, others = stored["secrets"], stored["sha256"]
        formats.migrate(stored, f"{path} is", install.FORMAT_VERSION, error=EdgesentError)
        taken = [f"{install.SECRETS_TAKEN}/{Path(name).name}" for name in secrets]
        return {install.MANIFEST, *_INSTALLER_OUTPUT, *others, *secrets, *taken}
    except (OSError, ValueError, LookupError, TypeError):
        return set()


def _holds(path: Path, contents: bytes | None) -> bool:
    return contents is not None and path.is_file() and path.read_bytes() == contents
