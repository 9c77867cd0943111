"""What the real systemd makes of our options in cmdline.txt, with and without Imager's."""

import os
import re

import pytest

from edgesent_flash.install import START
from emulation.imager import CARDS, write_boot
from support.cards import BROKER, write_stored_card
from support.tools import output_of, require

pytestmark = pytest.mark.usefixtures("small_payload")

FIRSTRUN = "/boot/firmware/firstrun.sh"


def add_imagers_settings(boot):
    """As Imager 1.8 and 1.9 do for a local image. They still name Bullseye's mount point."""
    (boot / "firstrun.sh").write_text(CARDS["firstrun"]["firstrun.sh"])
    (boot / "cmdline.txt").write_text(
        f"{(boot / 'cmdline.txt').read_text().strip()} systemd.run=/boot/firstrun.sh "
        "systemd.run_success_action=reboot systemd.unit=kernel-command-line.target"
    )


def run_initramfs(boot):
    """As its `imager_fixup` does: it corrects the mount point in the whole line."""
    line = (boot / "cmdline.txt").read_text()
    (boot / "cmdline.txt").write_text(line.replace("/boot/", "/boot/firmware/"))


def generated_unit(boot):
    path = "/lib/systemd/system-generators/systemd-run-generator"
    generator = require(path, "`sudo apt install systemd`")
    (units := boot.with_name("units")).mkdir()
    variables = os.environ | {"SYSTEMD_PROC_CMDLINE": (boot / "cmdline.txt").read_text()}
    output_of(generator, units, units, units, env=variables)
    unit = (units / "kernel-command-line.service").read_text()
    return re.findall(r"^(?:ExecStart|SuccessAction)=(.*)", unit, re.MULTILINE)


def test_systemd_starts_our_script_and_does_not_reboot(cli, tmp_path):
    boot = write_boot(tmp_path / "boot", "plain")
    assert cli("flash", boot, *BROKER).status == 0
    assert generated_unit(boot) == [f"-{START}"]


def test_both_scripts_run_if_imager_adds_settings_to_a_flashed_image(cli, tmp_path):
    boot = write_boot(tmp_path / "boot", "plain")
    assert cli("flash", boot, *BROKER).status == 0
    add_imagers_settings(boot)
    run_initramfs(boot)
    assert generated_unit(boot) == ["reboot", f"-{START}", FIRSTRUN]
    # Imager's script ends by removing each word that is an option of systemd's.
    words = (boot / "cmdline.txt").read_text().split()
    left = [word for word in words if not word.startswith("systemd.")]
    assert left == CARDS["plain"]["cmdline.txt"].split()


def test_flashing_repairs_a_card_of_format_1_that_the_initramfs_broke(cli, tmp_path):
    boot = write_stored_card(tmp_path / "boot")
    add_imagers_settings(boot)
    run_initramfs(boot)
    assert "/boot/firmware/firmware/" in (boot / "cmdline.txt").read_text()
    assert cli("flash", boot, *BROKER).status == 0
    assert generated_unit(boot) == ["reboot", FIRSTRUN]
    assert f"sh {START}\n" in (boot / "firstrun.sh").read_text()
