import json
import shutil
import time
from copy import copy

from edgesent_flash.fleet.folder import Fleet
from support.fleets import connected, received, running
from support.tools import EDGESENT, output_of, wait_until


def test_a_push_reaches_all_and_lasts_and_an_absent_device_gets_it_later(cafe, hub, keep, model):
    one, two = cafe.device("one"), cafe.device("two")
    with running(one):
        assert cafe.push(model("new")) == {"one": "done new", "two": "offline"}
        assert cafe.push(model("german", ["de"]))["one"] == "done new german"
        assert json.loads(cafe("ask", "good", "--json").out)["model"].startswith("new")
    hub.stop()
    keep(hub)
    with running(two):
        wait_until(lambda: cafe.health("two")["model"].count(",") == 1, 60)
        assert cafe.health("two")["languages"] == cafe.health("one")["languages"]
        assert "two serves new" in cafe("doctor").out


def test_a_trial_on_one_device_then_all_and_each_rollback_undoes_one(open_fleet, keep, model):
    shop = open_fleet
    for name in ("one", "two"):
        keep(running(shop.device(name)))
    shop.push(model("first"))
    assert shop.push(model("second"), "--name", "one") == {"one": "done second"}
    assert shop.health("two")["model"].startswith("first")
    assert shop.rollback() == {"one": "done first"}
    shop.push(model("third"), "--name", "one")
    assert shop.push(model("third")) == {"one": "done third", "two": "done third"}
    assert shop.rollback("--name", "two") == {"two": "done first"}
    assert shop.rollback() == {"one": "done first", "two": "done first"}
    assert shop.rollback() == {"one": "done card", "two": "done card"}
    assert "no push to roll back" in shop("fleet", "rollback", status=1).err


def test_a_shipped_language_is_pushed_alone_and_a_name_may_have_a_comma(open_fleet, keep, model):
    keep(running(open_fleet.device("one")))
    open_fleet.push(model("cafe, march", ["es"]))
    for language in ("de", "fr"):
        open_fleet.push(language)
    names = {k: v.partition("-")[0] for k, v in open_fleet.health("one")["languages"].items()}
    assert names == {"en": "card", "es": "cafe, march", "de": "multi", "fr": "multi"}


def test_a_device_that_missed_a_push_and_its_rollback_keeps_its_model(open_fleet, model):
    shop, device = open_fleet, open_fleet.device("one")
    with running(device):
        shop.push(model("first"))
    shop.push(model("second"))
    shop.rollback()
    with running(device):
        assert shop.push(model("german", ["de"])) == {"one": "done first german"}


def test_the_broker_and_the_device_hold_two_models_for_each_language(open_fleet, keep, model):
    shop, device = open_fleet, open_fleet.device("one")
    keep(running(device))
    for name in ("first", "second", "third"):
        shop.push(model(name))
    with connected(device) as connection:
        assert len(received(connection, "edgesent/_fleet/model/#")) == 2
    assert len(list(device.state_dir.rglob("*.tflite"))) == 2
    shop.rollback()
    assert shop.rollback() == {"one": "done first"}


def test_two_copies_of_the_folder_and_a_slow_clock_lose_nothing(
    open_fleet, keep, model, monkeypatch, tmp_path
):
    shop, other = open_fleet, copy(open_fleet)
    other.folder = shutil.copytree(shop.folder, tmp_path / "copy")
    keep(running(shop.device("one")))
    shop.push(model("german", ["de"]))
    monkeypatch.setattr(time, "time_ns", lambda: 10**18)
    assert other.push(model("english")) == {"one": "done english german"}
    assert shop.rollback() == {"one": "done card german"}


def test_a_push_repeats_what_the_broker_has_forgotten(open_fleet, mosquitto, keep, model, tmp_path):
    shop = open_fleet
    shop.push(model("german", ["de"]))
    mosquitto.kill()
    assert not (tmp_path / "mosquitto.db").exists()
    mosquitto.start()
    keep(running(shop.device("one")))
    assert shop.push(model("english")) == {"one": "done english german"}


def test_a_push_that_cannot_be_made_says_why_and_is_not_recorded(
    cli, start_broker, model, tmp_path
):
    broker, folder = start_broker("allow_anonymous true\nmessage_size_limit 9000"), tmp_path / "f"
    assert cli("fleet", "init", folder, "--broker", broker.url).status == 0
    for arguments, cause in [
        ([model("new")], "message_size_limit"),
        ([model("new"), "--name", "typo"], "no device named typo"),
        ([model("new"), model("also")], "would serve nothing"),
        ([__file__], "not a .tflite"),
    ]:
        done = cli("fleet", "push", *arguments, "--fleet", folder)
        assert (done.status, cause in done.err) == (1, True), done.err
    assert Fleet(folder).files("pushes", "*") == Fleet(folder).files("models", "*") == []


def test_the_trials_of_pushes_pass_at_a_small_size(start_broker):
    out = output_of(*EDGESENT, "soak", "push", "kills", "--percent", 4, "--json")
    push, kills = map(json.loads, out.splitlines())
    assert (push["updated"], push["unanswered"], kills["kills"]) == (2, 0, 4)
