"""This computer's name and temperature, and a Raspberry Pi's model and throttling."""

import socket
from datetime import UTC, datetime
from pathlib import Path

RELEASE_DATE = datetime(2027, 1, 1, tzinfo=UTC)
"""A clock that shows an earlier time is wrong."""

_ROOT = Path("/")
_SERIAL_DIGITS = 6
# From here up, the firmware of every Pi slows the processor.
_THROTTLING_CELSIUS = 80


def default_name() -> str:
    """Stock Pi cards all have one host name, so a Pi adds the end of its serial number."""
    host = socket.gethostname().partition(".")[0]
    serial = _read(_ROOT / "proc/device-tree/serial-number")
    if serial and pi_model():
        return f"{host}-{serial[-_SERIAL_DIGITS:]}"
    return host


def pi_model() -> str | None:
    model = _read(_ROOT / "proc/device-tree/model")
    return model if model.startswith("Raspberry Pi") else None


def temperature() -> float | None:
    """The processor's, in degrees Celsius."""
    millidegrees = _read(_ROOT / "sys/class/thermal/thermal_zone0/temp")
    return round(int(millidegrees) / 1000, 1) if millidegrees else None


def throttling() -> list[str] | None:
    """Why a Pi is running slowly now. The kernel's `raspberrypi-hwmon` driver has the alarm."""
    for sensor in _ROOT.glob("sys/class/hwmon/hwmon*"):  # Their numbers change between boots.
        if _read(sensor / "name") == "rpi_volt":
            causes = {
                "under_voltage": _read(sensor / "in0_lcrit_alarm") == "1",
                "too_hot": (temperature() or 0) >= _THROTTLING_CELSIUS,
            }
            return [cause for cause, holds in causes.items() if holds]
    return None


def _read(path: Path) -> str:
    try:
        return path.read_text("ascii", "replace").strip("\0\n")
    except OSError:
        return ""
