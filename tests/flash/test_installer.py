"""The installer's steps, with this machine's libraries standing in for the ARM ones."""

import itertools
import json
import os
import platform
import runpy
import subprocess

import pytest

from edgesent import modelfile
from edgesent.config import AgentConfig, load_config
from edgesent_flash import install, payload
from edgesent_flash.card import apply_plan, plan_folder
from emulation.imager import write_boot
from support.cards import BROKER, contents_of, write_stored_card
from support.fleets import write_model
from support.tools import output_of


class PowerCut(BaseException):
    pass


@pytest.fixture
def pi(tmp_path, monkeypatch, small_payload):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(os, "sync", lambda: None)
    return Pi(tmp_path)


class Pi:
    def __init__(self, root):
        self.root, self.card = root, root / install.BOOT / install.FOLDER
        self.current = root / install.CURRENT

    def flash(self, model, password=None, folder=None):
        model = model and str(modelfile.read(model).path)  # as a file of the user's own
        (word := self.root / "word").write_text(password or "")
        config = password and AgentConfig("mqtt://127.0.0.1:1", username="pi", password_file=word)
        folder = folder or self.card
        apply_plan(
            plan_folder(folder, payload.make_payload(config, [model] if model else [])), folder
        )
        return install.Installer(folder, self.root)

    def mount(self, *lines):
        (self.root / "proc").mkdir(exist_ok=True)
        (self.root / "proc/mounts").write_text("".join(f"{line} 0 0\n" for line in lines))

    def state(self):
        models = load_config({}, self.current / install.CONFIG).model
        model = ",".join(modelfile.read(each).metadata.name for each in models)
        return model, (self.current / "secrets/password").read_text()

    def result(self):
        return (self.card / install.RESULT).read_text()


def test_credentials_leave_the_card_overwritten(pi):
    installer = pi.flash("en", "hunter2")
    os.link(pi.card / "secrets/password", pi.root / "same bytes")
    (line := pi.card.with_name("cmdline.txt")).write_text(f"rootwait {install.KERNEL_OPTIONS}\n")
    assert installer.run(), pi.result()
    assert (pi.root / "same bytes").read_bytes() == bytes(7)
    assert not list(pi.card.glob("secrets*"))
    assert (pi.current / "secrets").stat().st_mode & 0o077 == 0
    assert (pi.state(), line.read_text().split()) == (("en", "hunter2"), ["rootwait"])
    assert output_of(pi.current / "bin/edgesent", "predict", "great").startswith("positive")
    assert installer.is_done()


def test_an_update_without_settings_keeps_the_devices_and_survives_a_reboot(pi):
    from_card = pi.flash("en", "hunter2")
    assert from_card.run()
    assert pi.flash("zh", folder=pi.root / "copied").run()
    assert (pi.state(), from_card.is_done()) == (("zh", "hunter2"), True)
    assert not pi.flash("en", "other").is_done()


@pytest.mark.parametrize(
    ("has_right_hash", "cause"), [(False, "is damaged"), (True, "FAIL  model")]
)
def test_a_bad_update_keeps_the_working_version(pi, has_right_hash, cause):
    assert pi.flash("en", "hunter2").run()
    installer = pi.flash("zh", "other")
    (pi.card / "model.tflite").write_bytes(b"noise")
    if has_right_hash:
        manifest = json.loads((pi.card / install.MANIFEST).read_text())
        manifest["sha256"]["model.tflite"] = payload.digest(b"noise")
        (pi.card / install.MANIFEST).write_text(json.dumps(manifest))
    assert not installer.run()
    assert cause in pi.result()
    assert (pi.state(), installer.is_done()) == (("en", "hunter2"), False)


def test_a_folder_that_another_pi_emptied_is_refused(pi):
    assert pi.flash("en", "old").run()
    stick = pi.root / "stick"
    pi.flash("en", "new", stick)
    another = install.Installer(stick, pi.root / "another")
    assert [another.run(), another.run()] == [True, True]
    assert not install.Installer(stick, pi.root).run()
    assert "copy again" in (stick / install.RESULT).read_text()


def test_a_release_that_will_not_start_never_replaces_the_good_one(pi, monkeypatch):
    assert pi.flash("en", "old").run()
    installer = pi.flash("zh", "new")

    def systemctl_raising(fault):
        def systemctl(*arguments):
            if arguments[0] == "restart" and pi.state()[0] == "zh":
                raise fault

        monkeypatch.setattr(installer, "_systemctl", systemctl)

    systemctl_raising(PowerCut)
    with pytest.raises(PowerCut):
        installer.run()
    systemctl_raising(install.InstallError)
    assert (installer.run(), pi.state()) == (False, ("en", "old"))


def test_a_power_cut_at_any_step_leaves_one_whole_version_and_the_next_boot_finishes(
    pi, monkeypatch
):
    def cut_at(step):
        steps = itertools.count()

        def maybe_cut(*_, **__):
            if next(steps) == step:
                raise PowerCut
            return subprocess.CompletedProcess([], 0, "", "")

        for module, name in ((os, "sync"), (os, "fsync"), (subprocess, "run")):
            monkeypatch.setattr(module, name, maybe_cut)

    for step in itertools.count():
        cut_at(None)
        assert pi.flash("en", "old").run()
        installer = pi.flash("zh", "new")
        cut_at(step)
        try:
            installer.run()
            break
        except PowerCut:
            assert pi.state() in (("en", "old"), ("zh", "new"))
        cut_at(None)
        assert installer.is_done() or installer.run()
        assert pi.state() == ("zh", "new")
    assert step > 10


@pytest.fixture
def commands(pi, monkeypatch):
    """A booted system, whose commands are recorded and not run."""
    (pi.root / "run/systemd/system").mkdir(parents=True)
    recorded = []

    def run(*command):
        recorded.append(" ".join(map(str, command)).replace(str(pi.root), ""))
        return subprocess.CompletedProcess(command, 0, f"output {len(recorded)}", "")

    monkeypatch.setattr(install, "_run", run)
    return recorded


def test_under_an_overlay_nothing_is_installed_and_the_card_keeps_all_for_later(pi):
    installer = pi.flash("en", "hunter2")
    pi.card.with_name("cmdline.txt").write_text(f"rootwait {install.KERNEL_OPTIONS}\n")
    before = contents_of(pi.card.parent)
    pi.mount(
        "/dev/mmcblk0p2 /media/root-ro ext4 ro,relatime",
        "tmpfs-root /media/root-rw tmpfs rw,relatime",
        "overlayroot / overlay rw,lowerdir=/media/root-ro,upperdir=/media/root-rw/overlay",
    )
    assert not installer.run()
    assert pi.result().startswith("failed: the overlay file system is on")
    assert contents_of(pi.card.parent).items() >= before.items()
    assert not pi.current.exists()
    pi.mount("/dev/mmcblk0p2 / ext4 rw,noatime")
    assert (installer.run(), pi.state()) == (True, ("en", "hunter2"))


def test_a_write_protected_boot_partition_is_writable_only_while_installing(pi, commands):
    installer = pi.flash("en", "hunter2")
    pi.mount("/dev/mmcblk0p1 /boot/firmware vfat ro,relatime,errors=remount-ro")
    assert installer.run()
    assert installer.is_done()
    remounts = [f"mount /boot/firmware -o remount,{mode}" for mode in ("rw", "ro")]
    assert [commands[0], commands[-1]] == remounts
    commands.clear()
    assert pi.flash("zh", folder=pi.root / "copied").run()
    pi.mount("/dev/mmcblk0p1 /boot/firmware vfat rw,relatime,errors=remount-ro")
    assert pi.flash("zh", "new").run()
    assert not set(remounts) & set(commands)


@pytest.mark.parametrize("default", [None, "graphical.target", "multi-user.target"])
def test_the_pi_boots_as_it_used_to_even_if_the_install_fails(pi, commands, default):
    installer = pi.flash("en", "hunter2")
    (pi.card / "model.tflite").write_bytes(b"noise")
    (line := pi.card.with_name("cmdline.txt")).write_text(f"rootwait {install.KERNEL_OPTIONS}\n")
    installer.queue()
    if default:
        (pi.root / "etc/systemd/system/default.target").symlink_to(f"/lib/systemd/system/{default}")
    assert not installer.run()
    assert commands[-1] == f"systemctl start --no-block {default or 'graphical.target'}"
    assert line.read_text().split() == ["rootwait"]
    assert (
        pi.root / "etc/systemd/system/multi-user.target.wants/edgesent-install.service"
    ).is_symlink()


def test_a_boot_for_imagers_script_is_left_to_that_script(pi, commands):
    installer = pi.flash("en", "hunter2")
    options = f"{install.KERNEL_OPTIONS} systemd.unit=kernel-command-line.target"
    (line := pi.card.with_name("cmdline.txt")).write_text(options)
    assert installer.run()
    assert line.read_text() == options
    assert not [command for command in commands if command.endswith(".target")]


def test_the_result_has_the_doctors_findings_once_the_broker_answers(pi, commands, monkeypatch):
    statuses, record = [1, 1, 0], install._run

    def run(*command):
        done = record(*command)
        if command[-1] == pi.root / install.HOME / "a" / install.CONFIG:
            done.returncode = statuses.pop(0)
        return done

    monkeypatch.setattr(install, "_run", run)
    monkeypatch.setattr(install.time, "sleep", lambda _: None)
    assert pi.flash("en", "hunter2").run()
    assert (statuses, pi.result().splitlines()[1]) == ([], f"output {len(commands)}")


def test_a_card_of_format_1_installs_and_takes_updates(pi, cli):
    boot = write_stored_card(pi.card.parent)
    its_own = runpy.run_path(pi.card / "install.py")["Installer"](pi.card, pi.root)
    assert its_own.run(), pi.result()
    assert pi.state()[1] == "old"
    assert pi.flash("zh", folder=pi.root / "copied").run()
    assert pi.state() == ("zh", "old")
    assert 'name = "kiosk-3"' in (pi.current / install.CONFIG).read_text()

    fresh = write_boot(pi.root / "fresh", "plain")
    assert [cli("flash", card, *BROKER).status for card in (boot, fresh)] == [0, 0]
    assert contents_of(boot) == contents_of(fresh)


def test_several_models_replace_the_devices_and_an_update_without_any_keeps_them(pi, cli):
    assert pi.flash("zh", "hunter2").run()
    own = [write_model(pi.root, name, [name]).path for name in ("de", "fr")]
    for models in (["--model", *own, "en"], []):
        assert cli("flash", "--out", pi.root / "copied", "--force", *models).status == 0
        assert install.Installer(pi.root / "copied", pi.root).run()
        assert pi.state() == ("de,fr,en", "hunter2")


def test_a_hubs_card_of_format_2_installs_and_stays_a_hub_after_an_update(pi):
    write_stored_card(pi.card.parent, 2)
    assert install.Installer(pi.card, pi.root).run(), pi.result()
    before = contents_of(pi.current)
    assert pi.flash(None, folder=pi.root / "copied").run()
    after = contents_of(pi.current)
    for name in (
        install.HUB_SERVICE,
        install.CONFIG,
        "model.tflite.entry",
        "secrets/hub-server.pem",
    ):
        assert after[name] == before[name]
