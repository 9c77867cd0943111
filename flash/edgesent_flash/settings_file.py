"""Writing the TOML file that `--config` reads."""

from collections.abc import Mapping

import orjson

from edgesent.config import FORMAT_VERSION
from edgesent.errors import ConfigError


def to_toml(settings: Mapping[str, object]) -> bytes:
    """One line for each setting that has a value."""
    values = {"format": FORMAT_VERSION, **settings}
    lines = (
        f"{key} = {_toml(value)}\n" for key, value in values.items() if value not in (None, ())
    )
    return "".join(lines).encode()


def _toml(value: object) -> str:
    """These JSON values are valid TOML, except that TOML must escape DEL."""
    try:
        return orjson.dumps(value).decode().replace("\x7f", r"\u007f")
    except orjson.JSONEncodeError:
        raise ConfigError(f"the setting {value!r} is not valid Unicode") from None
