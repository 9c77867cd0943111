"""The payload: the files that a Pi needs, by name. The same input always gives the same bytes."""

import dataclasses
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import orjson

from edgesent import __version__, modelfile
from edgesent.agent.features import check_settings
from edgesent.config import AgentConfig
from edgesent.errors import ConfigError
from edgesent.mqtt.broker import Broker, is_loopback
from edgesent_flash import install
from edgesent_flash.packages import own_packages
from edgesent_flash.settings_file import to_toml
from edgesent_flash.units import HOME, STATE, unit
from edgesent_flash.wheels import PYTHONS, device_wheels, digest

Files = dict[str, bytes]

_NAMES_ON_THE_PI = {
    "ca_file": f"{install.SETTINGS}/ca.pem",
    "cert_file": f"{install.SECRETS}/certificate",  # it may hold its key
    "key_file": f"{install.SECRETS}/key",
    "update_key": f"{install.SETTINGS}/update-key.pub",
}


def make_payload(
    config: AgentConfig | None, models: Sequence[str] = (), more: Files | None = None
) -> Files:
    """Without `config`, a device keeps its settings; without `models` too, it keeps its models."""
    names = names_on_the_pi(models)
    files = (_settings(config, names) if config else {}) | (more or {})
    for model, name in zip(models, names, strict=True):
        if not modelfile.is_shipped(model):
            files[name] = modelfile.read(model).contents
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
        "models": names,
        "wheels": {python: [f"wheels/{n}" for n in names] for python, names in archives.items()},
        # A password's hash would stay on the card, and would let anyone test guesses.
        "sha256": {name: digest(files[name]) for name in files if name not in secrets},
        "secrets": secrets,
    }
    return files | {install.MANIFEST: orjson.dumps(manifest, option=orjson.OPT_INDENT_2)}


def names_on_the_pi(models: Sequence[str]) -> list[str]:
    """The shipped models come with the software, and keep their names."""
    files = (f"{install.MODEL}{f'-{n}' * (n > 1)}.tflite" for n in count(1))
    return [model if modelfile.is_shipped(model) else next(files) for model in models]


def is_secret(name: str) -> bool:
    return Path(name).parent.name in (install.SECRETS, install.SECRETS_TAKEN)


def check_broker_is_remote(config: AgentConfig) -> None:
    if is_loopback((broker := Broker.of(config)).host):
        raise ConfigError(
            f"on the Pi, {broker} is the Pi itself, and this card has no broker; give the broker's "
            "name or address on your network, or add --broker-on-pi if you install one on the Pi"
        )


def _settings(config: AgentConfig, models: list[str]) -> Files:
    """The settings are checked here as `serve` checks them, since the Pi may have no screen."""
    if config.state_dir not in (None, Path(STATE)):
        raise ConfigError(f"a card's agent can write only to {STATE}; leave out --state-dir")
    state = STATE if config.update_key else None
    name, state_dir = config.name or "unnamed", Path(STATE) if state else None
    check_settings(dataclasses.replace(config, name=name, state_dir=state_dir))
    values = dataclasses.asdict(config)
    values.update(model=models, password_file=None, state_dir=state)
    files = {}
    for setting, name in _NAMES_ON_THE_PI.items():
        if path := values[setting]:
            files[name], values[setting] = path.read_bytes(), name
    if password := Broker.of(config).password:
        values["password_file"] = name = f"{install.SECRETS}/password"
        files[name] = password
    if b"PRIVATE KEY" in files.get(_NAMES_ON_THE_PI["ca_file"], b""):
        raise ConfigError(f"{config.ca_file} holds a private key; give the certificate alone")
    values["slow_clock"] = True if config.slow_clock is None else config.slow_clock
    credentials = {s: values[s] for s in ("password_file", "cert_file", "key_file") if values[s]}
    service = unit(
        "edgesent sentiment agent",
        f"serve --config {HOME}/{install.CONFIG}",
        credentials,
        Environment=" ".join(f"EDGESENT_{s.upper()}=%d/{s}" for s in credentials) or None,
    )
    return files | {install.CONFIG: to_toml(values), install.SERVICE: service}
