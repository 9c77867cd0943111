"""A new fleet folder."""

import dataclasses
import re
import secrets
import unicodedata
from pathlib import Path
from typing import Any

import orjson

from edgesent.config import CallerConfig
from edgesent.errors import ConfigError
from edgesent.mqtt.broker import Broker
from edgesent.updates.signing import Signer
from edgesent_flash.fleet import folder as names
from edgesent_flash.fleet.certificates import Authority, create_authority
from edgesent_flash.fleet.folder import Fleet, write_private_folder
from edgesent_flash.fleet.revocations import Revocations

_HOST_LABEL = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")
_LOOPBACK = "localhost", "127.0.0.1"


def create_fleet(
    folder: Path, own: CallerConfig | None = None, address: str | None = None
) -> Fleet:
    """Without a broker of the owner's `own`, the fleet has a hub, at `address` if it is given."""
    if own and address:
        raise ConfigError("--address is for a hub, and a fleet with --broker has none")
    title, signer = _plain(folder.resolve().name), Signer()
    if own:
        local_name, hosts = None, [Broker.of(own).host]
        connection, files = _own_broker(own)
    else:
        hub = _parse_address(address or f"{title}-hub.local")
        local_name = hub.host if hub.host.endswith(".local") else f"{title}-hub.local"
        hosts, files = list(dict.fromkeys([hub.host, local_name, *_LOOPBACK])), {}
        connection = {"broker": str(hub), "ca_file": names.AUTHORITY, "cert_file": names.OPERATOR}
    certificate, key = create_authority(f"edgesent fleet {title} {signer.public.id}", hosts)
    authority = Authority(certificate, key)
    files |= {
        names.AUTHORITY: certificate,
        names.AUTHORITY_KEY: key,
        names.UPDATE_KEY: signer.public.encode(),
        names.SIGNING_KEY: signer.encode(),
        names.OPERATOR: authority.issue_client("_operator"),
        names.REVOCATIONS: Revocations({}, authority.revocation_list([]).decode()).sign(signer),
    }
    if not own:
        files |= {
            f"{names.HUB}/server.pem": authority.issue_server(hosts),
            f"{names.HUB}/client.pem": authority.issue_client("_hub"),
            f"{names.HUB}/console-server.pem": authority.issue_server(hosts),
            f"{names.HUB}/console-client.pem": authority.issue_client("_console"),
            names.CONSOLE_PASSWORD: "-".join(secrets.token_hex(2) for _ in range(5)).encode()
            + b"\n",
        }
    settings = {"format": names.FORMAT_VERSION, "connection": connection, "local_name": local_name}
    files[names.SETTINGS] = orjson.dumps(settings, option=orjson.OPT_INDENT_2)
    write_private_folder(folder, files)
    return Fleet(folder)


def _own_broker(config: CallerConfig) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Its settings, and copies of their files, so that the folder is all that anyone needs."""
    broker, files = Broker.of(config), {}
    settings = {s.name: getattr(config, s.name) for s in dataclasses.fields(CallerConfig)}
    settings.update(name=None, password_file=None)
    for setting in ("ca_file", "cert_file", "key_file"):
        if path := settings[setting]:
            settings[setting] = name = f"broker-{setting.removesuffix('_file')}.pem"
            files[name] = path.read_bytes()
    if broker.password:
        settings["password_file"], files["broker-password"] = "broker-password", broker.password
    if broker.tls and not (config.username or config.cert_file):
        settings["cert_file"] = names.OPERATOR
    return {name: value for name, value in settings.items() if value is not None}, files


def _parse_address(address: str) -> Broker:
    try:
        hub = Broker.of(CallerConfig(f"mqtts://{address}"))
    except ConfigError:
        pass
    else:
        labels = hub.host.split(".")
        is_name = all(map(_HOST_LABEL.fullmatch, labels))
        is_ipv6 = ":" in hub.host and "%" not in hub.host
        if is_ipv6 or (is_name and (labels[-1] != "local" or len(labels) == 2)):
            return hub
    raise ConfigError("write the hub's address as HOST[:PORT], such as 192.168.1.20 or shop.local")


def _plain(name: str) -> str:
    """As much of a name as a host name can hold."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", letters.lower())[:30].strip("-") or "edgesent"
