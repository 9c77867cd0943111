"""MQTT settings. A flag overrides an `EDGESENT_*` variable, which overrides a TOML key."""

import dataclasses
import difflib
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from edgesent import formats
from edgesent.errors import ConfigError

FORMAT_VERSION = 1
MODELS_HELP = (
    "model files, or shipped languages such as en or de; "
    "auto (the default) adds the shipped models for all other languages"
)

_PREFIX = "EDGESENT_"
_CONFIG_VARIABLE, _PASSWORD_VARIABLE = f"{_PREFIX}CONFIG", f"{_PREFIX}PASSWORD"
_SWITCHES = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


def _setting(kind: type, metavar: str | None, purpose: str, default: object = None) -> Any:
    about = {"kind": kind, "metavar": metavar, "help": purpose}
    return dataclasses.field(default=default, metadata=about)


@dataclass(frozen=True)
class CallerConfig:
    """The settings that a caller needs to reach an agent."""

    broker: str = _setting(str, "URL", "mqtt://, mqtts://, ws:// or wss://, then HOST[:PORT]")
    name: str | None = _setting(str, "NAME", "the agent's name (default: this machine's)")
    username: str | None = _setting(str, "USER", "the user to log in as")
    password_file: Path | None = _setting(Path, "FILE", f"or set {_PASSWORD_VARIABLE}")
    ca_file: Path | None = _setting(Path, "FILE", "trust this authority, not the system's")
    cert_file: Path | None = _setting(Path, "FILE", "a client certificate")
    key_file: Path | None = _setting(Path, "FILE", "its key, if that is a separate file")
    slow_clock: bool | None = _setting(bool, None, "accept a certificate that is not valid yet")
    protocol: str | None = _setting(str, "VERSION", "5 or 3.1.1 (default: 5, else 3.1.1)")
    keepalive: int = _setting(int, "SECONDS", "how often to check a quiet connection", 30)

    def password(self) -> bytes | None:
        file = self.password_file
        if file is None and (password := os.environ.get(_PASSWORD_VARIABLE)):
            return os.fsencode(password)
        if file is None and (folder := os.environ.get("CREDENTIALS_DIRECTORY")):
            file = next(Path(folder).glob("password"), None)
        if file is None:
            return None
        try:
            return file.read_bytes().removeprefix("\ufeff".encode()).rstrip(b"\r\n")
        except OSError as error:
            # Not the path: it may be the password itself, put in the wrong setting.
            raise ConfigError(f"cannot read the password file: {error.strerror}") from None


@dataclass(frozen=True)
class AgentConfig(CallerConfig):
    model: tuple[str, ...] = _setting(tuple, "MODEL", MODELS_HELP, ("auto",))
    pool: str | None = _setting(str, "POOL", "also share the requests to this name with others")
    allow_reply: tuple[str, ...] = _setting(tuple, "FILTER", "more topics to reply on", ())
    listen: tuple[str, ...] = _setting(tuple, "FILTER", "score the messages on these topics", ())
    field: str | None = _setting(str, "PATH", "where their JSON holds the text, such as a.b")
    keep: tuple[str, ...] = _setting(tuple, "FIELD", "their fields to copy into the result", ())
    home_assistant: bool = _setting(bool, None, "announce the agent to Home Assistant", False)
    health_interval: int = _setting(int, "SECONDS", "how often to publish health", 30)
    update_key: Path | None = _setting(Path, "FILE", "accept the pushes that this key verifies")
    state_dir: Path | None = _setting(Path, "DIR", "where to keep pushed models")
    client_id: str | None = _setting(str, "ID", "the MQTT client id (default: edgesent-NAME)")


Config = TypeVar("Config", bound=CallerConfig)
_KINDS = {setting.name: setting.metadata["kind"] for setting in dataclasses.fields(AgentConfig)}


def load_config(flags: Mapping[str, object], file: Path | None = None) -> AgentConfig:
    if file is None and (named := os.environ.get(_CONFIG_VARIABLE)):
        file = Path(named)
    values = (_from_file(file) if file else {}) | _from_environment()
    for name in _KINDS:
        if flags.get(name) is not None:
            values[name] = _convert(name, flags[name], f"--{name.replace('_', '-')}")
    if "broker" not in values:
        raise ConfigError(f"no broker is set; give --broker, {_PREFIX}BROKER or a --config file")
    return AgentConfig(**values)


def convert_settings(kind: type[Config], values: Mapping[str, object]) -> Config:
    """Settings that a program gives as keywords, checked like any others."""
    given = {name: value for name, value in values.items() if value is not None}
    if unknown := given.keys() - {setting.name for setting in dataclasses.fields(kind)}:
        raise ConfigError(f"{min(unknown)} is not a setting here")
    return kind(**{name: _convert(name, value, name) for name, value in given.items()})


def _from_file(file: Path) -> dict[str, Any]:
    from edgesent.modelfile import is_shipped

    try:
        stored = tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"cannot read {file}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{file} is not TOML in UTF-8: {error}") from None
    stored = formats.migrate(
        {"format": 1} | stored, f"{file} is", FORMAT_VERSION, error=ConfigError
    )
    del stored["format"]
    values = {}
    for key, value in stored.items():
        name, where = key.lower().replace("-", "_"), f"{key} in {file}"
        if name == "password":
            raise ConfigError(f"{where}: use password_file, so that this file can be shared")
        if name in values:
            raise ConfigError(f"{where} is set twice")
        values[name] = value = _convert(name, value, where)
        if isinstance(value, Path):
            values[name] = file.parent / value.expanduser()
        elif name == "model":
            values[name] = tuple(
                each if is_shipped(each) else str(file.parent / Path(each).expanduser())
                for each in value
            )
    return values


def _from_environment() -> dict[str, Any]:
    values = {}
    for variable, text in os.environ.items():
        if not variable.startswith(_PREFIX) or variable in (_CONFIG_VARIABLE, _PASSWORD_VARIABLE):
            continue
        name = variable.removeprefix(_PREFIX).lower()
        # An unknown name is ignored: Kubernetes makes some for any service called edgesent.
        if text and name in _KINDS:
            value = [part.strip() for part in text.split(",")] if _KINDS[name] is tuple else text
            values[name] = _convert(name, value, variable)
    return values


def _convert(name: str, value: object, where: str) -> Any:
    kind = _KINDS.get(name)
    if kind is None:
        likely = difflib.get_close_matches(name, _KINDS, n=1)
        hint = f"did you mean {likely[0]}?" if likely else f"the settings are {', '.join(_KINDS)}"
        raise ConfigError(f"{where} is not a setting; {hint}")
    if kind is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        if name == "model" and not items:
            raise ConfigError(f"{where} must name a model")
        if all(isinstance(item, str) and item and "\0" not in item for item in items):
            return tuple(items)
        raise ConfigError(f"{where} must be a list of texts, none of them empty")
    if kind is bool:
        if (switch := _SWITCHES.get(str(value).lower())) is not None:
            return switch
        raise ConfigError(f"{where} must be true or false")
    if kind is int:
        if str(value).isdecimal() and 1 <= float(str(value)) <= 65_535:
            return int(str(value))
        raise ConfigError(f"{where} must be a whole number from 1 to 65,535")
    if (
        (type(value) is int or isinstance(value, str | Path))
        and value != ""
        and "\0" not in str(value)
    ):
        return kind(str(value))
    raise ConfigError(f"{where} must be text, and not empty")
