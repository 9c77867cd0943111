"""Putting a payload on a mounted boot partition, or in a folder to copy: plan, then write."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from edgesent.errors import EdgesentError
from edgesent.files import nearest_existing, write_atomically
from edgesent_flash.hooks import hooks
from edgesent_flash.install import (
    CONFIG,
    FOLDER,
    MANIFEST,
    MODEL,
    RECEIPT,
    RESULT,
    SECRETS,
    SERVICE,
    SETTINGS,
    wipe,
)
from edgesent_flash.payload import Files, is_secret

# For folders, the last cluster of each file, and the Pi's own kernel updates.
_SPARE_BYTES = 4 << 20
_INSTALLER_MARK = b'"""Installs the edgesent agent'
_OUR_FILES = (
    *("install.py", "start.sh", MANIFEST, RESULT, RECEIPT, MODEL, CONFIG, SERVICE),
    *("wheels/*", f"{SETTINGS}/*", f"{SECRETS}/*", f"{SECRETS}-taken/*"),
)


@dataclass(frozen=True)
class Plan:
    """Carried out in this order. The manifest goes first and returns last, before only the hook."""

    removals: list[str]
    writes: Files

    def check_room(self, folder: Path, free_bytes: int, name: str) -> None:
        freed = sum((folder / removal).stat().st_size for removal in self.removals)
        needed = sum(map(len, self.writes.values())) - freed + _SPARE_BYTES
        if needed > free_bytes:
            raise EdgesentError(
                f"{name} has no room: this takes {needed / 1e6:.0f} MB, and "
                f"{free_bytes / 1e6:.0f} MB are free"
            )


def plan_card(boot: Path, payload: Files) -> Plan:
    plan = _plan(boot, f"{FOLDER}/", payload)
    for name, contents in hooks(boot).items():
        if not _holds(boot / name, contents):
            plan.writes[name] = contents
    return plan


def plan_folder(folder: Path, payload: Files) -> Plan:
    return _plan(folder, "", payload)


def carry_out(plan: Plan, folder: Path) -> None:
    for path in (folder / name for name in plan.removals):
        if path.parent.name.startswith(SECRETS):
            wipe(path.parent)
        path.unlink(missing_ok=True)
    for name, contents in plan.writes.items():
        if is_secret(name):
            (folder / name).parent.mkdir(0o700, parents=True, exist_ok=True)
        write_atomically(folder / name, contents)


def free_bytes(folder: Path) -> int:
    return shutil.disk_usage(nearest_existing(folder)).free


def _plan(folder: Path, prefix: str, payload: Files) -> Plan:
    own, installer = folder / prefix, folder / prefix / "install.py"
    files = (path for name in _OUR_FILES for path in own.glob(name) if path.is_file())
    present = sorted({path.relative_to(own).as_posix() for path in files})
    # The installer is written first and never removed, so it marks even a flash that was cut off.
    if present and not (installer.exists() and installer.read_bytes().startswith(_INSTALLER_MARK)):
        raise EdgesentError(f"{own / present[0]} is not from `edgesent flash`; move it")
    stale = {name for name in present if not _holds(own / name, payload.get(name))}
    if not stale and len(present) == len(payload):
        return Plan([], {})
    stale |= {name for name in present if is_secret(name) or name == MANIFEST}
    fresh = [name for name in payload if name in stale or name not in present]
    removals = sorted(stale - {"install.py"}, key=lambda name: (name != MANIFEST, name))
    fresh.sort(key=lambda name: name != "install.py")
    return Plan([prefix + name for name in removals], {prefix + n: payload[n] for n in fresh})


def _holds(path: Path, contents: bytes | None) -> bool:
    return contents is not None and path.exists() and path.read_bytes() == contents
