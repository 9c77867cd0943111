"""Installs the edgesent agent from the folder that holds this file:  sudo python3 install.py

It needs only Python, and is safe to repeat or to interrupt. This is an A/B update: it unpacks and
checks a release beside the running one, and then switches one link. The outcome is in result.txt.
"""

import argparse
import hashlib
import json
import os
import platform
import re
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

FORMAT_VERSION = 2

FOLDER, BOOT = "edgesent", "boot/firmware"
MANIFEST, SETTINGS, SECRETS, SECRETS_TAKEN = "manifest.json", "settings", "secrets", "secrets-taken"
RESULT, RECEIPT, INSTALLED = "result.txt", "receipt", "installed"
CONFIG, SERVICE = "edgesent.toml", "edgesent.service"
MODEL = "model"  # The name of each model file starts with this.
HUB_SERVICE, CONSOLE_SERVICE = "edgesent-hub.service", "edgesent-console.service"
LOCAL_NAME, MOSQUITTO = f"{SETTINGS}/local-name", "usr/sbin/mosquitto"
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
_UNITS, _WANTS, _COMMAND = "etc/systemd/system", "multi-user.target.wants", "usr/local/bin/edgesent"
_HUB_SERVICES, _AVAHI = (HUB_SERVICE, CONSOLE_SERVICE), "etc/avahi/avahi-daemon.conf"
_CONNECTING_SECONDS = 45
_TRY_AGAIN = 75  # EX_TEMPFAIL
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
RestartForceExitStatus={_TRY_AGAIN}
RestartSec=60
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

    def lacks_mosquitto(self) -> bool:
        if not (self._current / HUB_SERVICE).exists():
            return False
        program = self._root / MOSQUITTO
        # After a power cut, apt may have left the program without its libraries.
        return not program.exists() or "version" not in _run(program, "-h").stdout

    def run(self, only_mosquitto: bool = False) -> bool:
        import fcntl  # not at the top, since `edgesent flash` imports this file on Windows too

        self._home.mkdir(parents=True, exist_ok=True)
        with (self._home / "lock").open("w") as lock, ExitStack() as stack:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                if self._payload.is_relative_to(self._root / BOOT):
                    self._start_default_target()
                    stack.enter_context(self._writable_boot_partition())
                    self._remove_kernel_options()
                manifest = json.loads((self._payload / MANIFEST).read_bytes())
                findings = "" if only_mosquitto else self._install(manifest)
                findings = self._install_mosquitto() or self._online_findings() or findings
                succeeded, report = True, f"installed: edgesent {manifest['version']}\n{findings}"
            except Exception as error:  # A Pi without a screen can only report it in the file.
                state = "The earlier version stays" if self._good.exists() else "No agent runs"
                succeeded, report = False, f"failed: {error}\n{state}."
            print(report, flush=True)
            with suppress(OSError):  # A copied folder may be read-only.
                _write(self._payload / RESULT, f"{report}\n".encode())
                if succeeded:
                    _write(self._payload / INSTALLED, b"")
            return succeeded

    def _install(self, manifest: dict[str, Any]) -> str:
        """Returns what the doctor finds without the broker."""
        if self._has_overlay():
            raise InstallError(
                "the overlay file system is on, so an update would be lost at the next boot; "
                "turn it off in `sudo raspi-config`, reboot, and install again"
            )
        self._take_secrets()
        self._check_payload(manifest)
        earlier = self._good.readlink() if self._good.exists() else None
        if earlier:
            _link(self._current, earlier)  # A power cut may have left an unproven one linked.
        release = self._home / ("b" if earlier == Path("a") else "a")
        print(f"unpacking edgesent {manifest['version']} into {release}", flush=True)
        self._unpack(manifest, release)
        findings = _output(*_doctor(release), "--offline")
        os.sync()
        try:
            self._switch_to(Path(release.name))
        except InstallError:
            if earlier:
                self._switch_to(earlier)
            raise
        _link(self._good, Path(release.name))
        os.sync()
        return findings

    def _install_mosquitto(self) -> str | None:
        """What to report if a hub still lacks it."""
        if not self.lacks_mosquitto():
            return None
        cause = "this system is not running"
        if self._is_booted():
            quietly = "env", "DEBIAN_FRONTEND=noninteractive"
            # The clock may be years behind the dates of Debian's index.
            apt = *quietly, "apt-get", "-qy", "-o", "Acquire::Max-FutureTime=2000000000"
            _run(*quietly, "dpkg", "--configure", "--pending")
            _run(*apt, "update")
            done = _run(*apt, "install", "--no-install-recommends", "mosquitto")
            cause = done.stderr.strip().rpartition("\n")[2]
        if self.lacks_mosquitto():
            is_card = self._payload.is_relative_to(self._root / BOOT)
            next_try = "It tries again every minute" if is_card else "Run this installer again"
            return f"waiting: the hub needs the internet once, for Mosquitto ({cause})\n{next_try}."
        _run("systemctl", "disable", "--now", "mosquitto.service")  # The hub has its own unit.
        self._systemctl("restart", HUB_SERVICE)
        return None

    def _online_findings(self) -> str | None:
        if not self._is_booted():
            return None
        doctor = _doctor(self._current.resolve())
        deadline = time.monotonic() + _CONNECTING_SECONDS  # A first boot has yet to join a network.
        while (online := _run(*doctor)).returncode and time.monotonic() < deadline:
            time.sleep(5)
        lines = online.stdout.splitlines()
        for unit in _HUB_SERVICES:
            if (self._current / unit).exists():
                lines.append(f"{unit} is {_run('systemctl', 'is-active', unit).stdout.strip()}")
        return "\n".join(lines)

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
        units = [f"{_UNITS}/{unit}" for unit in _HUB_SERVICES if unit in manifest["sha256"]]
        for name in (f"{_UNITS}/{SERVICE}", _COMMAND, *units):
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
        if manifest["models"]:  # They may come without settings.
            _set_line(
                release / CONFIG, r"^model\s*=.*", f"model = {json.dumps(manifest['models'])}"
            )
        # The service cannot write bytecode. `doctor` later compiles what it uses of the libraries.
        own = sorted((release / _LIBRARIES).glob("edgesent*"))
        _output(release / "bin/python", "-I", "-m", "compileall", "-q", *own)

    def _settings(self, manifest: dict[str, Any]) -> dict[str, Path]:
        """Each file's source. A payload without settings or models keeps the device's."""
        new = {name: self._payload / name for name in manifest["sha256"]}
        if CONFIG in new:
            files = {name: self._home / name for name in manifest["secrets"]} | new
        elif self._good.exists():
            replaced = set(self._current.glob(f"{MODEL}*")) if manifest["models"] else set()
            old = {*self._current.glob("*"), *self._current.glob("*/*")} - replaced
            files = {str(path.relative_to(self._current)): path for path in old} | new
        else:
            raise InstallError("this device has no settings yet; flash with --broker or --config")
        wanted = (MODEL, CONFIG, SERVICE, *_HUB_SERVICES, f"{SETTINGS}/", f"{SECRETS}/")
        return {name: source for name, source in files.items() if name.startswith(wanted)}

    def _switch_to(self, release: Path) -> None:
        _link(self._current, release)
        _link(self._root / _COMMAND, Path("/", CURRENT, "bin/edgesent"))
        units = [unit for unit in (*_HUB_SERVICES, SERVICE) if (self._current / unit).exists()]
        for unit in units:
            _link(self._root / _UNITS / unit, Path("/", CURRENT, unit))
            self._enable(unit)
        for unit in _HUB_SERVICES:  # The card may have been a hub before.
            if unit not in units and (self._root / _UNITS / unit).is_symlink():
                with suppress(InstallError):  # After a reboot, systemd no longer knows it.
                    self._systemctl("stop", unit)
                (self._root / _UNITS / _WANTS / unit).unlink(missing_ok=True)
                (self._root / _UNITS / unit).unlink()
        self._announce_local_name()
        os.sync()
        self._systemctl("daemon-reload")
        for unit in units[:-1]:
            self._systemctl("restart", "--no-block", unit)
        self._systemctl("restart", SERVICE)

    def _announce_local_name(self) -> None:
        """Avahi answers for the hub's `.local` name. A card that is no hub gives that name up."""
        settings, name = self._root / _AVAHI, read_or_empty(self._current / LOCAL_NAME).decode()
        earlier = read_or_empty(self._home / "local-name").decode()
        if (name or earlier) and settings.exists():
            line = f"host-name={name}" if name else f"#host-name={earlier}"
            if _set_line(settings, r"^#?host-name=.*", line):
                self._systemctl("restart", "--no-block", "avahi-daemon.service")
            _write(self._home / "local-name", name.encode())

    def _enable(self, unit: str) -> bool:
        return _link(self._root / _UNITS / _WANTS / unit, Path("/", _UNITS, unit))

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


def _set_line(path: Path, pattern: str, line: str) -> bool:
    """Replaces the first line that matches, and returns whether the file had to change."""
    old = path.read_text("utf-8")
    new = re.sub(pattern, line, old, count=1, flags=re.MULTILINE)
    _write(path, new.encode())
    return new != old


def _doctor(release: Path) -> tuple[str | Path, ...]:
    return release / "bin/edgesent", "doctor", "--config", release / CONFIG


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
    is_done = arguments.if_new and installer.is_done()
    if (not is_done or installer.lacks_mosquitto()) and not installer.run(only_mosquitto=is_done):
        return 1
    return _TRY_AGAIN if installer.lacks_mosquitto() else 0


if __name__ == "__main__":
    sys.exit(main())
