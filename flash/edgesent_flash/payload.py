"""All that a Pi needs, as files by name. The same input always gives the same bytes."""

import dataclasses
import io
import re
import zipfile
from importlib import resources
from pathlib import Path
from typing import Any

import orjson

from edgesent import __version__, modelfile
from edgesent.agent.links import plan_links
from edgesent.config import FORMAT_VERSION as CONFIG_FORMAT
from edgesent.config import AgentConfig
from edgesent.errors import ConfigError
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.topics import Topics
from edgesent_flash import install
from edgesent_flash.wheels import PYTHONS, device_wheels, digest

Files = dict[str, bytes]

_PACKAGES = ("", "_cli", "_bench", "_convert", "_ensemble", "_train", "_flash", "_workflows")
_LEFT_BEHIND = {"__pycache__", "shipped"}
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
        # A password's hash would outlast the password on the card, for anyone to guess at.
        "sha256": {name: digest(files[name]) for name in files if name not in secrets},
        "secrets": secrets,
    }
    return files | {install.MANIFEST: orjson.dumps(manifest, option=orjson.OPT_INDENT_2)}


def is_secret(name: str) -> bool:
    return f"/{install.SECRETS}/" in f"/{name}"


def _settings(config: AgentConfig) -> Files:
    """They get the checks that `serve` would give them, here where there is a screen."""
    broker = Broker.of(config)
    plan_links(config, Topics.of(config.name or "unnamed"))
    values: dict[str, Any] = dataclasses.asdict(config) | {
        "model": install.MODEL,
        "password_file": None,
    }
    files = {}
    for setting, name in _NAMES_ON_THE_PI.items():
        if path := values[setting]:
            files[name], values[setting] = path.read_bytes(), name
    if broker.password:
        values["password_file"] = name = f"{install.SECRETS}/password"
        files[name] = broker.password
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
    """JSON's values are TOML's too, but for one character."""
    try:
        return orjson.dumps(value).decode().replace("\x7f", r"\u007f")
    except orjson.JSONEncodeError:
        raise ConfigError(f"the setting {value!r} is not valid Unicode") from None


def _unit(credentials: dict[str, str]) -> str:
    """Only our own file names enter it. What a user typed stays in the TOML file."""
    home = f"/{install.CURRENT}"
    lines = [f"ExecStart={home}/bin/edgesent serve --config {home}/{install.CONFIG}"]
    for setting, name in credentials.items():
        lines.append(f"LoadCredential={setting}:{home}/{name}")
        lines.append(f"Environment=EDGESENT_{setting.upper()}=%d/{setting}")
    shipped = (resources.files("edgesent") / "deploy" / "edgesent.service").read_text()
    return re.sub(r"ExecStart=.*\n#.*\nLoadCredential=.*", "\n".join(lines), shipped)


def own_packages() -> bytes:
    """From wherever they are installed, so that no checkout is needed."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packing:
        for suffix in _PACKAGES:
            folder = Path(str(resources.files(f"edgesent{suffix}")))
            for path in sorted(folder.rglob("*")):
                name = path.relative_to(folder.parent)
                if path.is_file() and _LEFT_BEHIND.isdisjoint(name.parts):
                    entry = zipfile.ZipInfo(name.as_posix())
                    packing.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return archive.getvalue()
