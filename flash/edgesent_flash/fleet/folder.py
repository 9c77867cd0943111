"""The fleet folder. Each fact has a file of its own, so two copies can be joined by copying."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson

from edgesent import formats
from edgesent.config import CallerConfig
from edgesent.errors import ConfigError
from edgesent.files import atomic_file
from edgesent.mqtt.broker import Broker
from edgesent.updates.signing import Signer, UpdateKey

FORMAT_VERSION = 1

SETTINGS, AUTHORITY, AUTHORITY_KEY = "fleet.json", "authority.pem", "authority.key"
UPDATE_KEY, SIGNING_KEY = "update-key.pub", "signing.key"
OPERATOR, CONSOLE_PASSWORD, REVOCATIONS = "operator.pem", "console-password", "revocations"
DEVICES, CALLERS, HUB, MODELS, PUSHES = "devices", "callers", "hub", "models", "pushes"


class Fleet:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        path = folder / SETTINGS
        try:
            stored = orjson.loads(path.read_text("utf-8-sig"))
            formats.migrate(stored, f"{path} is", FORMAT_VERSION, error=ConfigError)
            self._connection: dict[str, Any] = stored["connection"]
            self.url: str = self._connection["broker"]
            self.local_name: str | None = stored["local_name"]
            """The hub's `.local` name. A fleet that uses its owner's broker has none."""
        except (FileNotFoundError, NotADirectoryError):
            raise ConfigError(
                f"{folder} is not a fleet folder; make one with `edgesent fleet init`"
            ) from None
        except (ValueError, LookupError, TypeError):
            raise ConfigError(f"{path} is damaged; restore it from your backup") from None
        self._replaced: dict[str, bytes | None] = {}

    @property
    def key(self) -> UpdateKey:
        return UpdateKey.read(self.folder / UPDATE_KEY)

    @property
    def signer(self) -> Signer:
        return Signer.read(self.folder / SIGNING_KEY)

    @property
    def uses_certificates(self) -> bool:
        """Whether the broker knows each member by a certificate of this fleet."""
        return self._connection.get("cert_file") == OPERATOR

    def connection(self, credential: str = OPERATOR) -> dict[str, Any]:
        """The settings that reach the broker."""
        values = self._connection | ({"cert_file": credential} if self.uses_certificates else {})
        return {k: self.folder / v if k.endswith("_file") else v for k, v in values.items()}

    def broker(self) -> Broker:
        return Broker.of(CallerConfig(**self.connection()))

    def names(self, kind: str) -> list[str]:
        """Of the `DEVICES` or the `CALLERS`."""
        return [path.stem for path in self.files(kind, "pem")]

    def files(self, kind: str, extension: str) -> list[Path]:
        """Without hidden ones, such as those that macOS leaves on a USB stick."""
        return sorted((self.folder / kind).glob(f"[!.]*.{extension}"))

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def find(self, name: str) -> bytes | None:
        return self.read(name) if (self.folder / name).exists() else None

    def write(self, name: str, contents: bytes | None) -> None:
        """None deletes the file."""
        if (earlier := self.find(name)) == contents:
            return
        self._replaced.setdefault(name, earlier)
        if contents is None:
            (self.folder / name).unlink()
        else:
            write_private(self.folder / name, contents)

    @contextmanager
    def transaction(self, commit: bool = True) -> Iterator[None]:
        """Takes back the block's writes if it fails, or if `commit` is off."""
        self._replaced, is_kept = {}, False
        try:
            yield
            is_kept = commit
        finally:
            for name, earlier in [] if is_kept else list(self._replaced.items()):
                self.write(name, earlier)


def is_private(folder: Path) -> bool:
    """Windows has no modes. There, a user's own folders are private."""
    return os.name != "posix" or not folder.stat().st_mode & 0o077


def write_private(path: Path, contents: bytes) -> None:
    path.parent.mkdir(0o700, exist_ok=True)
    with atomic_file(path, private=True) as file:
        file.write(contents)


def write_private_folder(folder: Path, files: dict[str, bytes], force: bool = False) -> None:
    """`force` replaces only a folder of the same kind, and so never the fleet's own."""
    marks = {*files, UPDATE_KEY, SETTINGS}
    is_earlier = {n for n in marks if (folder / n).exists()} == files.keys() - {SETTINGS}
    if (
        folder.exists()
        and not (is_earlier and force)
        and (folder.is_file() or any(folder.iterdir()))
    ):
        raise ConfigError(
            f"{folder} exists; choose another folder{', or add --force' * is_earlier}"
        )
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(PermissionError):
        folder.chmod(0o700)
    if not is_private(folder):
        raise ConfigError(
            f"{folder} cannot be made private, as on a FAT disk; choose another place"
        )
    for name, contents in (files | {".gitignore": b"*\n"}).items():
        write_private(folder / name, contents)
