"""Installs the edgesent agent from the folder that holds this file:  sudo python3 install.py

It needs only Python, and is safe to repeat or to interrupt. This is an A/B update: it unpacks and
checks a release beside the running one, and then switches one link. The outcome is in result.txt.
"""

import argparse
import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import time
import venv
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1

FOLDER, BOOT = "edgesent", "boot/firmware"
MANIFEST, SETTINGS, SECRETS, SECRETS_TAKEN = "manifest.json", "settings", "secrets", "secrets-taken"
RESULT, RECEIPT, INSTALLED = "result.txt", "receipt", "installed"
MODEL, CONFIG, SERVICE = "model.tflite", "edgesent.toml", "edgesent.service"
HOME, CURRENT = "opt/edgesent", "opt/edgesent/current"
START = f"/{BOOT}/{FOLDER}/start.sh"
# If Imager adds its own script later, the initramfs (`imager_fixup`) rewrites every /boot/ in
# cmdline.txt. The quotes hide ours, and systemd drops them. The dash lets Imager's script run even
# if ours fails. Without `systemd.unit`, systemd might start nothing but these scripts.
KERNEL_OPTIONS = (
    f'systemd.run=-/"boot"/firmware/{FOLDER}/start.sh systemd.run_success_action=none '
    "systemd.run_failure_action=none systemd.unit=multi-user.target "
    "systemd.wants=kernel-command-line.service"
)

_PYTHON = "{}.{}".format(*sys.version_info)
_LIBRARIES = f"lib/python{_PYTHON}/site-packages"
_UNITS, _COMMAND = "etc/systemd/system", "usr/local/bin/edgesent"
_CONNECTING_SECONDS = 45
_LAUNCHER = """#!/bin/sh
exec "$(dirname "$(readlink -f "$0")")/python" -I -m edgesent_cli "$@"
"""
_INSTALL_SERVICE = "edgesent-install.service"
_INSTALL_UNIT = f"""[Unit]
Description=Install edgesent from the boot partition, if it is new there
RequiresMountsFor=/{BOOT}
ConditionPathExists=/{BOOT}/{FOLDER}/{MANIFEST}

[Service]
Type=exec
ExecStart=/usr/bin/python3 -I /{BOOT}/{FOLDER}/install.py --if-new
StandardOutput=journal+console
"""


class InstallError(Exception):
    pass


class Installer:
    def __init__(self, payload: Path, root: Path) -> None:
        self._payload, self._root = payload, root
        self._home, self._current = root / HOME, root / CURRENT
        self._good = self._home / "good"  # the last release whose service started
        self._cmdline = root / BOOT / "cmdline.txt"

    def queue(self) -> None:
        """First-boot hooks run early or only once, so they leave the install to a service."""
        unit = self._root / _UNITS / _INSTALL_SERVICE
        is_new = read_or_empty(unit) != _INSTALL_UNIT.encode()
        _write(unit, _INSTALL_UNIT.encode())
        if self._enable(_INSTALL_SERVICE) or is_new:
            os.sync()
            self._systemctl("daemon-reload")
            self._systemctl("start", "--no-block", _INSTALL_SERVICE)

    def is_done(self) -> bool:
        """Only flashing removes the marker, so a boot does not undo a later update over SSH."""
        return (self._payload / INSTALLED).exists() and (self._current / _LIBRARIES).is_dir()

    def run(self) -> bool:
        import fcntl  # not at the top, since `edgesent flash` imports this file on Windows too

        self._home.mkdir(parents=True, exist_ok=True)
        with (self._home / "lock").open("w") as lock, ExitStack() as stack:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                if self._payload.is_relative_to(self._root / BOOT):
                    self._start_default_target()
                    stack.enter_context(self._writable_boot_partition())
                    self._remove_kernel_options()
                succeeded, report = True, f"installed: {self._install()}"
            except Exception as error:  # A Pi without a screen can only report it in the file.
                state = "The earlier version stays" if self._good.exists() else "No agent runs"
                succeeded, report = False, f"failed: {error}\n{state}."
            print(report, flush=True)
            with suppress(OSError):  # A copied folder may be read-only.
                _write(self._payload / RESULT, f"{report}\n".encode())
                if succeeded:
                    _write(self._payload / INSTALLED, b"")
            return succeeded

    def _install(self) -> str:
        if self._has_overlay():
            raise InstallError(
                "the overlay file system is on, so an update would be lost at the next boot; "
                "turn it off in `sudo raspi-config`, reboot, and install again"
            )
        self._take_secrets()
        manifest = json.loads((self._payload / MANIFEST).read_bytes())
        self._check_payload(manifest)
        earlier = self._good.readlink() if self._good.exists() else None
        if earlier:
            _link(self._current, earlier)  # A power cut may have left an unproven one linked.
        release = self._home / ("b" if earlier == Path("a") else "a")
        print(f"unpacking edgesent {manifest['version']} into {release}", flush=True)
        self._unpack(manifest, release)
        doctor = release / "bin/edgesent", "doctor", "--config", release / CONFIG
        findings = _output(*doctor, "--offline")
        os.sync()
        try:
            self._switch_to(Path(release.name))
        except InstallError:
            if earlier:
                self._switch_to(earlier)
            raise
        _link(self._good, Path(release.name))
        os.sync()
        if self._is_booted():  # A first boot takes a while to join the network.
            deadline = time.monotonic() + _CONNECTING_SECONDS
            while (online := _run(*doctor)).returncode and time.monotonic() < deadline:
                time.sleep(5)
            findings = online.stdout.strip()
        return f"edgesent {manifest['version']}\n{findings}"

    def _take_secrets(self) -> None:
        """Moves the credentials off the FAT partition, which anyone can read.

        The rename keeps half-wiped files from being read as new ones after a power cut. The
        receipt, a random id kept on both sides, shows later which device has the credentials.
        """
        offered, taken = self._payload / SECRETS, self._payload / SECRETS_TAKEN
        wipe(taken)
        if offered.is_dir():
            wipe(kept := self._home / SECRETS)
            kept.mkdir(0o700)
            for file in offered.iterdir():
                _write(kept / file.name, file.read_bytes())
            receipt = os.urandom(16).hex().encode()
            for folder in (self._home, self._payload):
                _write(folder / RECEIPT, receipt)
            os.sync()
            offered.rename(taken)
            os.sync()
            wipe(taken)

    def _check_payload(self, manifest: dict[str, Any]) -> None:
        if platform.machine() != "aarch64" or sys.maxsize < 2**32:
            raise InstallError("this system is not 64-bit ARM; use Raspberry Pi OS Lite (64-bit)")
        if _PYTHON not in manifest["wheels"]:
            raise InstallError(f"this system has Python {_PYTHON}; use Trixie or Bookworm")
        for name in (f"{_UNITS}/{SERVICE}", _COMMAND):
            if (self._root / name).exists() and not (self._root / name).is_symlink():
                raise InstallError(f"/{name} is from another install; remove that first")
        ours, theirs = (read_or_empty(folder / RECEIPT) for folder in (self._home, self._payload))
        if manifest["secrets"] and not (ours and ours == theirs):
            raise InstallError("another install took the credentials; flash or copy again")
        for name, expected in manifest["sha256"].items():
            with (self._payload / name).open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                    raise InstallError(f"{name} is damaged; flash or copy again")

    def _unpack(self, manifest: dict[str, Any], release: Path) -> None:
        if release.exists():
            shutil.rmtree(release)
        venv.create(release, symlinks=True)
        for name in manifest["wheels"][_PYTHON]:
            with zipfile.ZipFile(self._payload / name) as wheel:
                wheel.extractall(release / _LIBRARIES)
        (release / "bin/edgesent").write_text(_LAUNCHER)
        (release / "bin/edgesent").chmod(0o755)
        for name, source in self._settings(manifest).items():
            mode = 0o700 if name.startswith(SECRETS) else 0o755
            (release / name).parent.mkdir(mode, exist_ok=True)
            shutil.copyfile(source, release / name)
        # The service cannot write bytecode. `doctor` later compiles what it uses of the libraries.
        own = sorted((release / _LIBRARIES).glob("edgesent*"))
        _output(release / "bin/python", "-I", "-m", "compileall", "-q", *own)

    def _settings(self, manifest: dict[str, Any]) -> dict[str, Path]:
        """Each file's source. A payload without settings or a model keeps the device's."""
        new = {name: self._payload / name for name in manifest["sha256"]}
        if CONFIG in new:
            files = {name: self._home / name for name in manifest["secrets"]} | new
        elif self._good.exists():
            old = [*self._current.glob("*"), *self._current.glob("*/*")]
            files = {str(path.relative_to(self._current)): path for path in old} | new
        else:
            raise InstallError("this device has no settings yet; flash with --broker or --config")
        wanted = (MODEL, CONFIG, SERVICE, f"{SETTINGS}/", f"{SECRETS}/")
        return {name: source for name, source in files.items() if name.startswith(wanted)}

    def _switch_to(self, release: Path) -> None:
        _link(self._current, release)
        _link(self._root / _COMMAND, Path("/", CURRENT, "bin/edgesent"))
        _link(self._root / _UNITS / SERVICE, Path("/", CURRENT, SERVICE))
        self._enable(SERVICE)
        os.sync()
        self._systemctl("daemon-reload")
        self._systemctl("restart", SERVICE)

    def _enable(self, unit: str) -> bool:
        return _link(
            self._root / _UNITS / "multi-user.target.wants" / unit, Path("/", _UNITS, unit)
        )

    def _has_kernel_options(self) -> bool:
        """Not if Imager's follow ours: they decide this boot, and its script removes them all."""
        line = read_or_empty(self._cmdline)
        return KERNEL_OPTIONS.encode() in line and line.count(b"systemd.unit=") == 1

    def _start_default_target(self) -> None:
        """Our kernel options boot to the console, but this Pi may have a desktop."""
        if self._has_kernel_options():
            chosen = self._root / _UNITS / "default.target"
            target = chosen.readlink().name if chosen.is_symlink() else "graphical.target"
            self._systemctl("start", "--no-block", target)

    def _remove_kernel_options(self) -> None:
        """The install service has replaced them, unless an overlay keeps that only in memory."""
        if self._has_kernel_options() and not self._has_overlay():
            # Spaces are written in place, so that no power cut can leave the Pi without this file.
            line, options = self._cmdline.read_bytes(), KERNEL_OPTIONS.encode()
            _overwrite(self._cmdline, line.replace(options, b" " * len(options)))

    @contextmanager
    def _writable_boot_partition(self) -> Iterator[None]:
        """raspi-config can write-protect it, but credentials and the result must be written."""
        is_protected = "ro" in self._mount_flags(f"/{BOOT}")
        if is_protected:
            _output("mount", self._root / BOOT, "-o", "remount,rw")
        try:
            yield
        finally:
            if is_protected:
                _run("mount", self._root / BOOT, "-o", "remount,ro")

    def _has_overlay(self) -> bool:
        return "overlay" in self._mount_flags("/")

    def _mount_flags(self, mount_point: str) -> list[str]:
        """The type and the options of the file system that is mounted there."""
        lines = read_or_empty(self._root / "proc/mounts").decode(errors="replace").splitlines()
        mounts = {
            point: [kind, *options.split(",")]
            for _, point, kind, options, *_ in (line.split(" ") for line in lines)
        }
        return mounts.get(mount_point, [])

    def _is_booted(self) -> bool:
        return (self._root / "run/systemd/system").is_dir()

    def _systemctl(self, *arguments: str) -> None:
        if self._is_booted():
            _output("systemctl", *arguments)


def wipe(path: Path) -> None:
    """Overwrites and deletes, since a file that is only deleted from FAT stays in its raw bytes."""
    if path.is_symlink():
        path.unlink()
    elif path.is_dir():
        for entry in path.iterdir():
            wipe(entry)
        path.rmdir()
    elif path.exists():
        _overwrite(path, bytes(path.stat().st_size))
        path.unlink()


def read_or_empty(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _overwrite(path: Path, contents: bytes) -> None:
    with path.open("r+b", buffering=0) as file:
        file.write(contents)
        os.fsync(file.fileno())


def _write(path: Path, contents: bytes) -> None:
    if path.exists() and path.read_bytes() == contents:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    (draft := path.with_suffix(".part")).write_bytes(contents)
    os.sync()
    draft.replace(path)
    os.sync()


def _link(path: Path, target: Path) -> bool:
    """Replaces the link atomically, and returns whether it had to change."""
    if path.is_symlink() and path.readlink() == target:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    (draft := path.with_suffix(".part")).unlink(missing_ok=True)
    draft.symlink_to(target)
    draft.replace(path)
    return True


def _run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    own = {name: value for name, value in os.environ.items() if not name.startswith("EDGESENT_")}
    return subprocess.run(command, capture_output=True, text=True, errors="replace", env=own)


def _output(*command: str | Path) -> str:
    done = _run(*command)
    if done.returncode:
        output = (done.stdout + done.stderr).strip()[-2000:]
        raise InstallError(f"{Path(command[0]).name} exited with {done.returncode}:\n{output}")
    return done.stdout.strip()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path("/"), help="the system to install into")
    parser.add_argument("--queue", action="store_true", help="only make systemd run it at boot")
    parser.add_argument("--if-new", action="store_true", help="do nothing if it is installed")
    arguments = parser.parse_args()
    if not os.access(arguments.root, os.W_OK):
        parser.error("run it with sudo")
    os.umask(0o022)
    installer = Installer(Path(__file__).resolve().parent, arguments.root.resolve())
    if arguments.queue:
        installer.queue()
        return 0
    return 0 if (arguments.if_new and installer.is_done()) or installer.run() else 1


if __name__ == "__main__":
    sys.exit(main())
