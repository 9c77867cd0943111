import json
import lzma
import os
import re
import shutil
from types import SimpleNamespace

import pytest
import trustme

from edgesent.config import load_config
from edgesent_flash import install
from emulation.imager import BOOT_OFFSET, CARDS, read_file, write_boot, write_image
from support.cards import BROKER, contents_of
from support.tools import output_of, require

pytestmark = pytest.mark.usefixtures("small_payload")


def changed_outside_ours(boot, kind):
    now = {name: data.decode() for name, data in contents_of(boot).items() if "/" not in name}
    return {name: text for name, text in now.items() if text != CARDS[kind].get(name)}


@pytest.fixture
def boot(tmp_path):
    return write_boot(tmp_path / "boot fs", "cloud-init")


@pytest.mark.parametrize(
    ("kind", "hook"),
    [("cloud-init", "vendor-data"), ("firstrun", "firstrun.sh"), ("plain", "cmdline.txt")],
)
def test_a_card_gets_one_hook_and_flashing_twice_changes_nothing(cli, tmp_path, kind, hook):
    boot = write_boot(tmp_path / "boot", kind)
    assert cli("flash", boot, *BROKER).status == 0
    ((name, text),) = changed_outside_ours(boot, kind).items()
    assert (name, text.count("/edgesent/start.sh")) == (hook, 1)
    ours = rf"sh {install.START}\n| {install.KERNEL_OPTIONS}"
    assert hook == "vendor-data" or re.sub(ours, "", text) == CARDS[kind][hook]
    assert install.START not in text.partition("rm -f")[2]
    once = contents_of(boot)
    assert "up to date" in cli("flash", boot, *BROKER).out
    assert contents_of(boot) == once


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("vendor-data", "#cloud-config\n"),
        ("cmdline.txt", "rootwait ds=nocloud;i=booted\r\n"),
        ("cmdline.txt", "rootwait resize cloud-init=disabled"),
    ],
)
def test_kernel_options_are_the_hook_where_cloud_init_cannot_be(cli, boot, name, text):
    (boot / name).write_text(text)
    assert cli("flash", boot, *BROKER).status == 0
    assert (boot / "cmdline.txt").read_text().endswith(f" {install.KERNEL_OPTIONS}\n")
    assert (boot / name).read_text().startswith(text.strip())


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        ({"cmdline.txt": None}, [], "not a Raspberry Pi boot partition"),
        ({"kernel7l.img": ""}, [], "32-bit"),
        ({"kernel8.img": None, "vmlinuz": ""}, [], "other than Raspberry Pi OS"),
        ({"issue.txt": "Raspberry Pi reference 2023-05-03"}, [], "older than Bookworm"),
        ({"COPYING.linux": ""}, [], "older than Bookworm"),
        ({"user-data": None, "cmdline.txt": "systemd.run=/x"}, [], "starts another script"),
        ({"edgesent/install.py": "mine"}, [], "not from `edgesent flash`"),
        ({"edgesent/secrets/mine": "mine"}, [], "not from `edgesent flash`"),
        ({"cmdline.txt": "overlayroot=tmpfs rootwait"}, [], "remove `overlayroot=tmpfs`"),
        ({}, ["--name", "a/b"], "name"),
        ({}, ["--model", __file__], "not a .tflite"),
        ({}, ["--dry-run"], "write  vendor-data"),
    ],
)
def test_a_refusal_or_a_dry_run_changes_nothing(cli, boot, files, options, cause):
    for name, text in files.items():
        (boot / name).parent.mkdir(parents=True, exist_ok=True)
        (boot / name).unlink() if text is None else (boot / name).write_text(text)
    before = contents_of(boot)
    done = cli("flash", boot, *BROKER, *options)
    assert (done.status, cause in done.err + done.out) == (options != ["--dry-run"], True)
    assert contents_of(boot) == before


@pytest.mark.parametrize(
    "host",
    [
        "localhost",
        "LocalHost.",
        "pi.localhost",
        "127.0.1.1",
        "127.1",
        "0.0.0.0",
        "[::1]",
        "[::ffff:127.0.0.1]",
    ],
)
def test_a_loopback_broker_is_refused(cli, boot, host):
    done = cli("flash", boot, "--broker", f"mqtt://{host}:1")
    assert (done.status, "is the Pi itself" in done.err) == (1, True)
    assert not (boot / "edgesent").exists()


@pytest.mark.parametrize(
    "options",
    [["mqtt://192.0.2.7"], ["mqtt://localhost.example"], ["mqtt://localhost", "--broker-on-pi"]],
)
def test_another_broker_or_one_on_the_pi_is_accepted(cli, boot, options):
    assert cli("flash", boot, "--dry-run", "--broker", *options).status == 0


def test_a_full_card_is_refused(cli, boot, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=4_000_000))
    assert "has no room" in cli("flash", boot, *BROKER).err
    assert not (boot / "edgesent").exists()


def test_what_is_not_a_plain_file_is_never_written(cli, tmp_path):
    os.mkfifo(tmp_path / "disk.img")
    (tmp_path / "os.img").touch()
    assert "raw disk" in cli("flash", tmp_path / "disk.img", *BROKER).err
    onto = "--out", tmp_path / "disk.img", "--force"
    assert "raw disk" in cli("flash", tmp_path / "os.img", *BROKER, *onto).err


def test_settings_bring_their_files_and_never_enter_the_unit(cli, boot, tmp_path):
    authority, user = trustme.CA(), '$(reboot) %h "x" \\ é'
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("pi").private_key_and_cert_chain_pem.write_to_path(tmp_path / "pi.pem")
    (tmp_path / "word").write_text("hunter2\n")
    (config := tmp_path / "pi.toml").write_text(
        f"broker = 'mqtts://hub.example'\nusername = '{user}'\npassword_file = 'word'\n"
        "ca_file = 'ca.pem'\ncert_file = 'pi.pem'\nlisten = ['a/`b`/#']\nmodel = 'zh'\n",
        "utf-8",
    )
    assert cli("flash", boot, "--config", config).status == 0
    flashed = load_config({}, boot / "edgesent/edgesent.toml")
    assert (flashed.username, flashed.listen, flashed.password()) == (
        user,
        ("a/`b`/#",),
        b"hunter2",
    )
    assert flashed.ca_file.read_bytes() == authority.cert_pem.bytes()
    assert flashed.slow_clock
    files = contents_of(boot)
    assert [n for n, data in files.items() if b"$(reboot)" in data] == ["edgesent/edgesent.toml"]
    assert "secrets" not in str(json.loads(files["edgesent/manifest.json"])["sha256"])

    analyze = require("systemd-analyze", "`sudo apt install systemd`")
    unit = shutil.copy(boot / "edgesent/edgesent.service", tmp_path)
    rating = output_of(analyze, "security", "--offline=true", unit)
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", rating)[1]) <= 2.5

    (boot / "edgesent/result.txt").write_text("installed")
    os.link(boot / "edgesent/secrets/password", tmp_path / "same bytes")
    assert cli("flash", boot, *BROKER).status == 0
    assert not [name for name in contents_of(boot) if re.search("secrets|result|ca.pem", name)]
    assert (tmp_path / "same bytes").read_bytes() == bytes(7)


def test_an_image_gives_a_new_image(cli, boot, tmp_path):
    require("mcopy", "`sudo apt install mtools`")
    old = write_image(tmp_path / "os.img", boot, 64)
    with old.open("r+b") as file:
        file.seek(-4, os.SEEK_END)
        file.write(b"root")
    (packed := tmp_path / "os.img.xz").write_bytes(lzma.compress(old.read_bytes(), preset=0))
    first, second, third = (tmp_path / f"{n}.img" for n in range(3))
    for source, out in ((old, first), (packed, second)):
        assert cli("flash", source, *BROKER, "--out", out).status == 0
    flashed = first.read_bytes()
    assert flashed == second.read_bytes()
    assert (len(flashed), flashed[-4:]) == (old.stat().st_size, b"root")
    assert read_file(first, "user-data") == CARDS["cloud-init"]["user-data"]

    assert cli("flash", first, *BROKER, "--name", "kiosk-3", "--out", third).status == 0
    assert 'name = "kiosk-3"' in read_file(third, "edgesent/edgesent.toml")
    (fat := tmp_path / "fat").write_bytes(third.read_bytes()[BOOT_OFFSET:])
    output_of(require("fsck.fat", "`sudo apt install dosfstools`"), "-n", fat)

    (boot / "filler").write_bytes(bytes(60 << 20))
    small, refused = write_image(tmp_path / "small.img", boot, 64), tmp_path / "refused.img"
    assert "has no room" in cli("flash", small, *BROKER, "--out", refused).err
    packed.write_bytes(packed.read_bytes()[:-2000])
    assert "incomplete" in cli("flash", packed, *BROKER, "--out", refused).err
    assert not refused.exists()
