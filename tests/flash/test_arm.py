"""The flashed payload on real ARM builds of Python and LiteRT, under user-mode QEMU."""

import pytest

from edgesent_flash.wheels import LIBRARIES
from emulation.debian import PYTHONS
from emulation.imager import write_boot
from emulation.processor import arm_python, disagreements
from support.cards import contents_of
from support.tools import output_of, require

HINT = "`sudo apt install qemu-user-static mmdebstrap debian-archive-keyring`"


@pytest.mark.parametrize(("suite", "cpu"), [("bookworm", "cortex-a53"), ("trixie", "cortex-a76")])
def test_the_payload_installs_and_gives_this_machines_labels(cli, mosquitto, tmp_path, suite, cpu):
    for program in ("qemu-aarch64-static", "mmdebstrap"):
        require(program, HINT)
    python = arm_python(tmp_path / "debian", suite, cpu)
    boot = write_boot(tmp_path / "pi/boot/firmware", "plain")
    assert cli("flash", boot, "--broker", mosquitto.url, "--broker-on-pi").status == 0
    assert sum(map(len, contents_of(boot).values())) <= 85_000_000
    output_of(python, "-I", boot / "edgesent/install.py", "--root", tmp_path / "pi")
    result = (boot / "edgesent/result.txt").read_text()
    assert result.startswith("installed")
    assert f"Python {PYTHONS[suite]}." in result
    assert "on aarch64" in result

    current, scratch = tmp_path / "pi/opt/edgesent/current", tmp_path / "scratch"
    scratch.mkdir()
    output_of(current / "bin/python", "-c", f"import {', '.join(LIBRARIES)}")
    settings = "--config", current / "edgesent.toml"
    assert disagreements([current / "bin/edgesent"], scratch, *settings) == []
