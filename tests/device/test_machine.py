"""Linux's files about a Pi, laid out as the kernel's drivers write them."""

import socket

import pytest

from edgesent import machine


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_ROOT", tmp_path)

    def write(path, contents):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(contents)

    return write


def test_a_pi_adds_its_serial_number_to_its_name(write, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "raspberrypi.local")
    write("proc/device-tree/serial-number", "10000000a1b2c3d4\0")
    assert machine.default_name() == "raspberrypi"
    write("proc/device-tree/model", "Raspberry Pi 4 Model B Rev 1.4\0")
    assert machine.default_name() == "raspberrypi-b2c3d4"


def test_another_computer_reports_no_throttling(write):
    write("sys/class/hwmon/hwmon0/name", "nct6775\n")
    write("sys/class/hwmon/hwmon0/in0_lcrit_alarm", "1\n")
    assert machine.temperature() is machine.throttling() is None


@pytest.mark.parametrize(
    ("alarm", "celsius", "causes"),
    [(0, 48.7, []), (1, 79.9, ["under_voltage"]), (1, 80.0, ["under_voltage", "too_hot"])],
)
def test_a_pi_reports_low_voltage_and_heat(write, tmp_path, alarm, celsius, causes):
    write("sys/class/thermal/thermal_zone0/temp", f"{celsius * 1000:.0f}\n")
    write("sys/class/hwmon/hwmon0/name", "cpu_thermal\n")
    sensor = "sys/devices/platform/soc/soc:firmware/raspberrypi-hwmon/hwmon/hwmon2"
    write(f"{sensor}/name", "rpi_volt\n")
    write(f"{sensor}/in0_lcrit_alarm", f"{alarm}\n")
    (tmp_path / "sys/class/hwmon/hwmon2").symlink_to(tmp_path / sensor)
    assert (machine.temperature(), machine.throttling()) == (celsius, causes)
