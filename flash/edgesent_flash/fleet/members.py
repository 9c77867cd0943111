"""Admitting devices and callers to a fleet, and revoking them."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from edgesent.errors import ConfigError
from edgesent.mqtt.topics import Topics
from edgesent_flash.fleet import folder as names
from edgesent_flash.fleet.certificates import Authority, serial_number, serial_number_of
from edgesent_flash.fleet.folder import CALLERS, DEVICES, Fleet
from edgesent_flash.fleet.revocations import Revocations
from edgesent_flash.settings_file import to_toml

# It is also a file name, and a user name in the hub's access rules, where roles start with `_`.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_KEY_START = b"-----BEGIN PRIVATE KEY"
_HANDED_OUT_AS = {
    "ca_file": "authority.pem",
    "cert_file": "certificate.pem",
    "key_file": "key.pem",
    "password_file": "password",
    "update_key": names.UPDATE_KEY,
}


def admit(fleet: Fleet, kind: str, name: str) -> dict[str, Any]:
    """A member's settings. It keeps the certificate that it has, until that is revoked."""
    _check_name(fleet, kind, name)
    if fleet.find(credential := f"{kind}/{name}.pem") is None:
        serial = serial_number(name, _serials(revocations(fleet).names))
        user = name if kind == DEVICES else "_caller"
        fleet.write(credential, _authority(fleet).issue_client(user, serial))
    if kind == CALLERS:
        return fleet.connection(credential)
    # A broker lets any client end the session of another whose id it can guess.
    secret = hashlib.sha256(fleet.read(credential)).hexdigest()[:12]
    return fleet.connection(credential) | {
        "name": name,
        "client_id": f"{Topics.of(name).client_id}-{secret}",
        "update_key": fleet.folder / names.UPDATE_KEY,
    }


def issue(fleet: Fleet, kind: str, name: str) -> dict[str, bytes]:
    """The files of a member that is not flashed: `edgesent.toml`, and those that it names."""
    if kind == CALLERS and not fleet.uses_certificates:
        raise ConfigError(f"{fleet.url} does not use this fleet's certificates; make a login there")
    settings, files = admit(fleet, kind, name), {}
    for setting, path in settings.items():
        if isinstance(path, Path):
            settings[setting] = _HANDED_OUT_AS[setting]
            files[_HANDED_OUT_AS[setting]] = path.read_bytes()
    if fleet.uses_certificates:  # Node-RED and Home Assistant want the key in a file of its own.
        files["certificate.pem"], start, key = files["certificate.pem"].partition(_KEY_START)
        files["key.pem"], settings["key_file"] = start + key, "key.pem"
    if kind == DEVICES:
        settings["state_dir"] = "state"
    return files | {"edgesent.toml": to_toml(settings)}


def revocations(fleet: Fleet) -> Revocations:
    return Revocations.verify(fleet.key, fleet.read(names.REVOCATIONS))


def revoke(fleet: Fleet, members: Iterable[str]) -> None:
    """In the folder. `revoking.py` tells the hub."""
    revoked = _serials(revocations(fleet).names)
    add_revocations(fleet, {f"{serial_number(name, revoked):x}": name for name in members})


def add_revocations(fleet: Fleet, more: Mapping[str, str]) -> None:
    before = revocations(fleet)
    serials = _serials(merged := {**before.names, **more})
    if merged != before.names:
        crl = _authority(fleet).revocation_list(serials).decode()
        after = Revocations(merged, crl)
        fleet.write(names.REVOCATIONS, after.sign(fleet.signer))
    for kind in (DEVICES, CALLERS):
        for name in fleet.names(kind):
            if serial_number_of(fleet.read(f"{kind}/{name}.pem")) in serials:
                fleet.write(f"{kind}/{name}.pem", None)
                fleet.write(f"{kind}/{name}.acl", None)


def _serials(revoked: Iterable[str]) -> set[int]:
    return {int(serial, 16) for serial in revoked}


def _authority(fleet: Fleet) -> Authority:
    return Authority(fleet.read(names.AUTHORITY), fleet.read(names.AUTHORITY_KEY))


def _check_name(fleet: Fleet, kind: str, name: str) -> None:
    if not _NAME.fullmatch(name):
        raise ConfigError(
            f"{name[:70]!r} cannot be a name in a fleet: use up to 64 of the letters a to z, "
            "digits, - and _, and start with a letter or digit"
        )
    for other_kind in (DEVICES, CALLERS):
        for other in fleet.names(other_kind):
            # On macOS and Windows, names that differ only in case would share one file.
            if other.lower() == name.lower() and (other_kind, other) != (kind, name):
                raise ConfigError(
                    f"{other} is already one of the {other_kind}; choose another name"
                )
