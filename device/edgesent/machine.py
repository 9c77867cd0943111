"""What this computer says about itself, with a Raspberry Pi's extras where they exist."""

import socket
from pathlib import Path

_ROOT = Path("/")
_SERIAL_DIGITS = 6
_THROTTLING_BITS = {0: "under_voltage", 1: "frequency_capped", 2: "throttled", 3: "too_hot"}


def default_name() -> str:
    """Stock Pi cards all have one host name, so a Pi adds the end of its serial number."""
    host = socket.gethostname().partition(".")[0]
    serial = _read("proc/device-tree/serial-number")
    if serial and pi_model():
        return f"{host}-{serial[-_SERIAL_DIGITS:]}"
    return host


def pi_model() -> str | None:
    model = _read("proc/device-tree/model")
    return model if model.startswith("Raspberry Pi") else None


def temperature() -> float | None:
    """The processor's, in degrees Celsius."""
    millidegrees = _read("sys/class/thermal/thermal_zone0/temp")
    return round(int(millidegrees) / 1000, 1) if millidegrees else None


def throttling() -> list[str] | None:
    """What a Pi's firmware says is holding it back now."""
    flags = _read("sys/devices/platform/soc*/soc*:firmware/get_throttled")
    if not flags:
        return None
    return [name for bit, name in _THROTTLING_BITS.items() if int(flags, 16) >> bit & 1]


def _read(pattern: str) -> str:
    try:
        return next(_ROOT.glob(pattern)).read_text("ascii", "replace").strip("\0\n")
    except (StopIteration, OSError):
        return ""
