"""The installer's steps, with this machine's libraries standing in for the ARM ones."""

import io
import itertools
import json
import os
import platform
import site
import subprocess
import zipfile

import pytest

from edgesent import Classifier
from edgesent.config import AgentConfig
from edgesent_flash import install, payload
from edgesent_flash.card import carry_out, plan_folder
from support.tools import output_of


class PowerCut(BaseException):
    pass


@pytest.fixture
def pi(tmp_path, monkeypatch):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as wheel:
        wheel.writestr("here.pth", f"import site; site.addsitedir({site.getsitepackages()[0]!r})")
        wheel.writestr("edgesent_stand_in.py", "")
    monkeypatch.setattr(payload, "PYTHONS", [install._PYTHON])
    monkeypatch.setattr(payload, "device_wheels", lambda _: {})
    monkeypatch.setattr(payload, "own_packages", archive.getvalue)
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(os, "sync", lambda: None)
    return Pi(tmp_path)


class Pi:
    def __init__(self, root):
        self.root, self.card = root, root / install.BOOT / install.FOLDER
        self.current = root / install.CURRENT

    def flash(self, model, password=None, folder=None):
        (word := self.root / "word").write_text(password or "")
        config = password and AgentConfig("mqtt://127.0.0.1:1", username="pi", password_file=word)
        folder = folder or self.card
        carry_out(plan_folder(folder, payload.make_payload(config, model)), folder)
        return install.Installer(folder, self.root)

    def state(self):
        model = Classifier.load(self.current / install.MODEL).file.metadata.name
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


def test_an_update_without_settings_keeps_the_devices_and_outlasts_a_boot(pi):
    from_card = pi.flash("en", "hunter2")
    assert from_card.run()
    assert pi.flash("zh", folder=pi.root / "copied").run()
    assert (pi.state(), from_card.is_done()) == (("zh", "hunter2"), True)
    assert not pi.flash("en", "other").is_done()


@pytest.mark.parametrize(("is_signed", "cause"), [(False, "is damaged"), (True, "FAIL  model")])
def test_a_bad_update_keeps_the_working_version(pi, is_signed, cause):
    assert pi.flash("en", "hunter2").run()
    installer = pi.flash("zh", "other")
    (pi.card / install.MODEL).write_bytes(b"noise")
    if is_signed:
        manifest = json.loads((pi.card / install.MANIFEST).read_text())
        manifest["sha256"][install.MODEL] = payload.digest(b"noise")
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
    systemctl_raising(install.Failure)
    assert (installer.run(), pi.state()) == (False, ("en", "old"))


def test_a_cut_at_any_step_leaves_one_whole_version_and_the_next_boot_finishes(pi, monkeypatch):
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
