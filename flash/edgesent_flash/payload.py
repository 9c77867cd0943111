"""The payload: the files that a Pi needs, by name. The same input always gives the same bytes."""

import dataclasses
import ipaddress
import socket
from importlib import resources
from pathlib import Path

import orjson

from edgesent import __version__, modelfile
from edgesent.agent.features import check_settings
from edgesent.config import FORMAT_VERSION as CONFIG_FORMAT
from edgesent.config import AgentConfig
from edgesent.errors import ConfigError
from edgesent.mqtt.broker import Broker
from edgesent_flash import install
from edgesent_flash.packages import own_packages
from edgesent_flash.wheels import PYTHONS, device_wheels, digest

Files = dict[str, bytes]

_LOOPBACK_NAMES = {"localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback"}
_NAMES_ON_THE_PI = {
    "ca_file": f"{install.SETTINGS}/ca.pem",
    "cert_file": f"{install.SECRETS}/certificate",  # it may hold its key
    "key_file": f"{install.SECRETS}/key",
}


def make_payload(config: AgentConfig | None, model: str | None) -> Files:
    """Without `config`, a device keeps its settings; without `model` too, it keeps its model."""
    files = _settings(config) if config else {}
    if model:
        files[install.MODEL] = modelfile.read(model).contents
    files["install.py"] = Path(install.__file__).read_bytes()
    files["start.sh"] = b'#!/bin/sh\nexec python3 -I "$(dirname "$0")/install.py" --queue\n'
    own = {f"edgesent-{__version__}.zip": own_packages()}
    archives = {python: device_wheels(python) | own for python in PYTHONS}
    for wheels in archives.values():
        files |= {f"wheels/{name}": contents for name, contents in wheels.items()}
    secrets = [name for name in files if is_secret(name)]
    manifest = {
        "format": install.FORMAT_VERSION,
        "version": __version__,
        "wheels": {python: [f"wheels/{n}" for n in names] for python, names in archives.items()},
        # A password's hash would stay on the card, and would let anyone test guesses.
        "sha256": {name: digest(files[name]) for name in files if name not in secrets},
        "secrets": secrets,
    }
    return files | {install.MANIFEST: orjson.dumps(manifest, option=orjson.OPT_INDENT_2)}


def is_secret(name: str) -> bool:
    return Path(name).parent.name in (install.SECRETS, install.SECRETS_TAKEN)


def check_broker_is_remote(config: AgentConfig) -> None:
    if _is_loopback((broker := Broker.of(config)).host):
        raise ConfigError(
            f"on the Pi, {broker} is the Pi itself, and this card has no broker; give the broker's "
            "name or address on your network, or add --broker-on-pi if you install one on the Pi"
        )


def _is_loopback(host: str) -> bool:
    """Without a DNS query, whose answer here says nothing of the Pi's network."""
    name = host.rstrip(".")
    if name in _LOOPBACK_NAMES or name.endswith(".localhost"):
        return True
    try:
        numeric = socket.getaddrinfo(name, None, flags=socket.AI_NUMERICHOST)[0][4][0]
    except OSError:
        return False
    address = ipaddress.ip_address(numeric)
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _settings(config: AgentConfig) -> Files:
    """The settings are checked here as `serve` checks them, since the Pi may have no screen."""
    check_settings(dataclasses.replace(config, name=config.name or "unnamed"))
    values = dataclasses.asdict(config)
    values.update(model=install.MODEL, password_file=None)
    files = {}
    for setting, name in _NAMES_ON_THE_PI.items():
        if path := values[setting]:
            files[name], values[setting] = path.read_bytes(), name
    if password := Broker.of(config).password:
        values["password_file"] = name = f"{install.SECRETS}/password"
        files[name] = password
    credentials = {s: values[s] for s in ("password_file", "cert_file", "key_file") if values[s]}
    if b"PRIVATE KEY" in files.get(_NAMES_ON_THE_PI["ca_file"], b""):
        raise ConfigError(f"{config.ca_file} holds a private key; give the certificate alone")
    values["slow_clock"] = True if config.slow_clock is None else config.slow_clock
    lines = [
        f"{key} = {_toml(value)}\n" for key, value in values.items() if value not in (None, ())
    ]
    toml = f"format = {CONFIG_FORMAT}\n{''.join(lines)}"
    return files | {install.CONFIG: toml.encode(), install.SERVICE: _unit(credentials).encode()}


def _toml(value: object) -> str:
    """These JSON values are valid TOML, except that TOML must escape DEL."""
    try:
        return orjson.dumps(value).decode().replace("\x7f", r"\u007f")
    except orjson.JSONEncodeError:
        raise ConfigError(f"the setting {value!r} is not valid Unicode") from None


def _unit(credentials: dict[str, str]) -> str:
    """The systemd unit. It holds only our file names; what a user typed is in the TOML file."""
    home = f"/{install.CURRENT}"
    lines = [f"ExecStart={home}/bin/edgesent serve --config {home}/{install.CONFIG}"]
    for setting, name in credentials.items():
        lines.append(f"LoadCredential={setting}:{home}/{name}")
        lines.append(f"Environment=EDGESENT_{setting.upper()}=%d/{setting}")
    shipped = (resources.files("edgesent") / "deploy" / "edgesent.service").read_text()
    replaced = ("#", "ExecStart=", "LoadCredential=")
    kept = "".join(f"{line}\n" for line in shipped.splitlines() if not line.startswith(replaced))
    return kept.replace("[Service]", "\n".join(["[Service]", *lines]))
