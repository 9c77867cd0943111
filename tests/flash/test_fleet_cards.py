"""Cards of a fleet: what they carry, and how they install."""

import json
import platform
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from edgesent.config import load_config
from edgesent.updates.manifest import Entry
from edgesent.updates.receiver import Receiver
from edgesent.updates.selection import ENTRY_SUFFIX, Selector
from edgesent.updates.store import Store
from edgesent_flash import install
from edgesent_flash.fleet.folder import Fleet
from edgesent_flash.fleet.history import History
from emulation.imager import write_boot
from support.cards import contents_of
from support.fleets import write_model

pytestmark = pytest.mark.usefixtures("small_payload")


@pytest.fixture
def cafe(cli, tmp_path):
    assert cli("fleet", "init", tmp_path / "Café").status == 0
    return tmp_path / "Café"


@pytest.fixture
def boot(tmp_path):
    return write_boot(tmp_path / "pi" / install.BOOT, "cloud-init")


@pytest.fixture
def flash(cli, cafe, boot, tmp_path):
    def run(name, *options, status=0):
        model = [] if "--model" in options else ["--model", write_model(tmp_path, "card").path]
        done = cli("flash", boot, "--fleet", cafe, "--name", name, *model, *options)
        assert done.status == status, done.err
        return done.out + done.err

    return run


def settings_of(boot):
    return load_config({}, boot / "edgesent" / install.CONFIG)


def test_a_card_has_every_shipped_language_by_default(cli, cafe, boot):
    assert cli("flash", boot, "--fleet", cafe, "--name", "till-1").status == 0
    config = settings_of(boot)
    assert (config.model, config.broker) == (("auto",), "mqtts://cafe-hub.local:8883")


@pytest.mark.parametrize("options", [[], ["--hub"]])
def test_no_card_gets_the_fleets_own_keys_and_flashing_twice_changes_nothing(
    flash, cafe, boot, options
):
    flash("one", *options)
    card = contents_of(boot)
    for name in ("signing.key", "authority.key", "operator.pem"):
        secret = (cafe / name).read_bytes().split()[-1 if name == "signing.key" else -5]
        assert len(secret) > 40
        assert not [path for path, contents in card.items() if secret in contents]
    assert all("/secrets/" in path for path in card if b"PRIVATE KEY-" in card[path])
    assert "up to date" in flash("one", *options)
    assert not [path for path in (cafe, *cafe.rglob("*")) if path.stat().st_mode & 0o077]
    flash("two")
    assert settings_of(boot).cert_file.read_bytes() != card["edgesent/secrets/certificate"]


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("_operator", [], "cannot be a name"),
        ("a.b", [], "cannot be a name"),
        ("ONE", [], "one is already"),
        ("two", ["--broker", "mqtt://other.example"], "no --broker"),
        ("two", ["--model", __file__], "not a .tflite"),
        ("two", ["--state-dir", "/home/pi"], "only to /var/lib/edgesent"),
        ("two", ["--hub", "--dry-run"], "Nothing was changed"),
    ],
)
def test_a_refusal_or_a_dry_run_changes_neither_card_nor_folder(
    flash, tmp_path, name, options, cause
):
    flash("one")
    before = contents_of(tmp_path)
    assert cause in flash(name, *options, status=int("--dry-run" not in options))
    assert contents_of(tmp_path) == before


def test_a_pool_or_other_topics_get_access_rules_for_that_device(flash, boot):
    assert "flash the hub again" in flash("one", "--pool", "shop", "--listen", "$share/g/door/#")
    flash("hub", "--hub")
    rules = (boot / "edgesent/settings/hub-mosquitto.acl").read_text().partition("user one\n")[2]
    assert rules.splitlines() == [
        "topic read door/#",
        "topic read edgesent/shop/request",
        "topic write edgesent/shop/reply/#",
    ]


def test_a_fleet_with_its_own_broker_passes_the_login_on(cli, boot, tmp_path):
    (word := tmp_path / "word").write_text("hunter2\n")
    login = "--broker", "mqtt://hub.example", "--username", "pi", "--password-file", word
    folder = tmp_path / "shop"
    assert cli("fleet", "init", folder, *login).status == 0
    word.unlink()
    flash = "flash", boot, "--fleet", folder, "--name", "one", "--model", "zh"
    assert "has no hub" in cli(*flash, "--hub").err
    assert cli(*flash).status == 0
    assert (settings_of(boot).password(), settings_of(boot).cert_file) == (b"hunter2", None)
    assert "make a login there" in cli("fleet", "issue", "x", "--fleet", folder, "--out", word).err
    assert "shares its login" in cli("fleet", "revoke", "one", "--fleet", folder).err


@pytest.mark.parametrize("address", ["a b", "mqtts://hub", "hub:0", "a.b.local", "[::1%$x]", "h%d"])
def test_a_bad_address_is_refused(cli, tmp_path, address):
    assert "HOST[:PORT]" in cli("fleet", "init", tmp_path / "f", "--address", address).err
    assert not (tmp_path / "f").exists()


def test_a_fleet_folder_is_never_replaced(cli, cafe):
    before = contents_of(cafe)
    assert "exists" in cli("fleet", "init", cafe).err
    for command in (["broker"], ["issue", "node-red"]):
        assert cli("fleet", *command, "--fleet", cafe, "--out", cafe, "--force").status == 1
    assert contents_of(cafe) == before


def test_a_callers_credential_never_replaces_a_devices(cli, cafe, tmp_path):
    issue = "fleet", "issue", "--fleet", cafe, "--out", tmp_path / "out", "--force"
    assert [cli(*issue, "one", "--device").status for _ in range(2)] == [0, 0]
    assert cli(*issue, "node-red").status == 1


def test_reflashing_keeps_the_newer_model_and_says_which(flash, cli, cafe, boot, tmp_path):
    old, pushed, new = (write_model(tmp_path, name) for name in ("old", "pushed", "new"))
    flash("one", "--model", old.path)
    history, state = History(fleet := Fleet(cafe)), tmp_path / "state"
    (entry,) = history.push([pushed], [])
    history.save()
    store = Store(state / f"{fleet.key.id}-one")
    store.save_manifests(history.manifests.values())
    store.add(entry, pushed.contents)
    for model, verdict in ((old, f"the pushed {pushed.id}"), (new, f"the card's {new.id}")) * 2:
        assert verdict in flash("one", "--model", model.path)
        config = "--config", boot / "edgesent" / install.CONFIG, "--state-dir", state
        assert verdict in cli("doctor", "--offline", *config).out
        served = Receiver(replace(settings_of(boot), state_dir=state)).restore().models
        assert list(served) == ([entry] if model is old else [])


def test_a_newer_flashed_model_takes_only_its_language_from_a_push(tmp_path):
    both, german = write_model(tmp_path, "both", ["de", "fr"]), write_model(tmp_path, "de", ["de"])
    Path(f"{german.path}{ENTRY_SUFFIX}").write_text(json.dumps(vars(Entry.of(german, 2))))
    selector = Selector(Store(tmp_path), [str(german.path)])
    selection = selector.select({Entry.of(both, 1)}, {}, lambda _: both.contents)
    assert [each.model_id for each in selection.models.values()] == [both.id, german.id]


def test_a_hub_waits_for_mosquitto_and_a_later_card_undoes_it(flash, boot, tmp_path, monkeypatch):
    root, commands, has_internet = tmp_path / "pi", [], False
    (root / "run/systemd/system").mkdir(parents=True)
    (avahi := root / "etc/avahi/avahi-daemon.conf").parent.mkdir(parents=True)
    avahi.write_text("[server]\n#host-name=foo\n")

    def run(*command):
        commands.append(" ".join(map(str, command)))
        if "install" in command and has_internet:
            (root / install.MOSQUITTO).parent.mkdir(parents=True)
            (root / install.MOSQUITTO).touch()
        return subprocess.CompletedProcess(command, 0, "version", "E: Failed to fetch")

    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(install.os, "sync", lambda: None)
    monkeypatch.setattr(install, "_run", run)
    flash("hub", "--hub")
    installer, result = install.Installer(boot / "edgesent", root), boot / "edgesent/result.txt"
    assert (installer.run(), installer.is_done(), installer.lacks_mosquitto()) == (True,) * 3
    assert "internet once, for Mosquitto (E: Failed to fetch)\nIt tries again" in result.read_text()
    assert avahi.read_text() == "[server]\nhost-name=cafe-hub\n"
    has_internet = True
    assert (installer.run(only_mosquitto=True), installer.lacks_mosquitto()) == (True, False)
    assert "waiting" not in result.read_text()
    assert f"systemctl restart {install.HUB_SERVICE}" in commands

    assert "was the hub" in flash("hub")
    assert installer.run()
    assert {path.name for path in root.glob("etc/**/*.service")} == {install.SERVICE}
    assert "\n#host-name" in avahi.read_text()
