"""The flashed payload on real ARM builds of Python and LiteRT, under user-mode QEMU."""

import pytest

from emulation.debian import PYTHONS
from emulation.imager import write_boot
from emulation.processor import arm_python, disagreements
from support.tools import output_of, require

HINT = "`sudo apt install qemu-user-static mmdebstrap debian-archive-keyring`"


@pytest.mark.parametrize("suite", PYTHONS)
def test_the_payload_installs_and_gives_this_machines_labels(cli, mosquitto, tmp_path, suite):
    for program in ("qemu-aarch64-static", "mmdebstrap"):
        require(program, HINT)
    python = arm_python(tmp_path / "debian", suite)
    boot = write_boot(tmp_path / "pi/boot/firmware", "plain")
    assert cli("flash", boot, "--broker", mosquitto.url).status == 0
    output_of(python, "-I", boot / "edgesent/install.py", "--root", tmp_path / "pi")
    result = (boot / "edgesent/result.txt").read_text()
    assert result.startswith("installed")
    assert f"Python {PYTHONS[suite]}." in result
    assert "on aarch64" in result

    current, scratch = tmp_path / "pi/opt/edgesent/current", tmp_path / "scratch"
    scratch.mkdir()
    settings = "--config", current / "edgesent.toml"
    assert disagreements([current / "bin/edgesent"], scratch, *settings) == []
