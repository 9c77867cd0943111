"""What an agent refuses. Each time the old model goes on serving, and `status` says why."""

import errno
import os
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesent import modelfile
from edgesent.errors import BrokerError, UpdateError
from edgesent.updates import receiver, selection, store
from edgesent.updates.manifest import KIND, Entry, Manifest
from edgesent.updates.signing import Signer
from edgesent.updates.transfer import chunks, download
from edgesent_flash.fleet.folder import Fleet
from support.fleets import connected, publish, received, running
from support.tools import wait_until


@pytest.fixture
def device(open_fleet):
    return open_fleet.device("one")


@pytest.fixture
def refuses(open_fleet):
    def check(reason, model="old"):
        wait_until(lambda: reason in open_fleet("status").out, 60)
        assert f'"model":"{model}-' in open_fleet("ask", "good", "--json", "--name", "one").out

    return check


def flipped(payload, index):
    return payload[:index] + bytes([payload[index] ^ 1]) + payload[index + 1 :]


def test_messages_that_are_not_a_new_push_for_this_device(open_fleet, device, refuses, keep, model):
    shop, line = open_fleet, keep(connected(device))
    keep(running(device))
    shop.device("two")
    shop.push(model("oldest"))
    ((topic, oldest),) = received(line, "edgesent/_fleet/push/+").items()
    shop.push(model("old"))
    shop.push(model("new"), "--name", "two")
    for_two = received(line, "edgesent/two/push")["edgesent/two/push"]
    for payload, reason in [
        (oldest, "replay"),
        (flipped(oldest, 100), "wrong signature"),
        (for_two, "meant for another device, two"),
        (bytes(3_000_000), "too large"),
        ((shop.folder / "revocations").read_bytes(), "not a push"),
    ]:
        publish(line, "edgesent/one/push", payload)
        refuses(reason)
    publish(line, topic, oldest, retain=True)
    refuses("replay")
    assert shop.push(model("new"))["one"] == "done new"
    assert shop.health("one")["update"]["refused"] is None


def test_a_replay_is_refused_after_a_restart_and_after_a_rollback(
    open_fleet, device, refuses, keep, model
):
    line = keep(connected(device))
    with running(device):
        open_fleet.push(model("old"))
        open_fleet.push(model("bad"))
        ((topic, bad),) = received(line, "edgesent/_fleet/push/+").items()
        open_fleet.rollback()
    publish(line, topic, bad, retain=True)
    with running(device):
        refuses("replay")


def test_another_fleets_push_and_an_agent_without_a_key(
    open_fleet, device, refuses, cli, keep, model, tmp_path
):
    keep(running(device))
    keep(running(replace(device, name="bare", client_id=None, update_key=None, state_dir=None)))
    assert open_fleet.push(model("old")) == {"bare": "outside card", "one": "done old"}
    assert open_fleet.push(model("old"), "--name", "bare", status=1) == {"bare": "failed card"}
    assert "bare: it has no update key" in open_fleet("status").out
    assert cli("fleet", "init", tmp_path / "other", "--broker", device.broker).status == 0
    done = cli("fleet", "push", model("new"), "--fleet", tmp_path / "other")
    assert (done.status, "another fleet's update key" in done.out) == (1, True)
    refuses("another fleet")


def test_what_others_left_on_the_broker_is_no_fault_after_a_push(open_fleet, device, keep, model):
    line = keep(connected(device))
    for topic in ("edgesent/one/push", "edgesent/_fleet/push/other"):
        publish(line, topic, b"noise", retain=True)
    with running(device):
        open_fleet.push(model("new"))
    with running(device):
        open_fleet("ask", "good")
        assert open_fleet.health("one")["update"]["refused"] is None


def test_signed_models_that_must_not_be_served(open_fleet, device, refuses, keep, model):
    line, signer = keep(connected(device)), Fleet(open_fleet.folder).signer
    keep(running(device))
    open_fleet.push(model("old"))
    sequence = open_fleet.health("one")["update"]["sequence"]
    good = modelfile.read(model("new"))
    wrong = modelfile.read(model("wrong", probes={"good": [0.123, 0.877]}))
    for number, (file, contents, size, reason) in enumerate(
        [
            (good, flipped(good.contents, 999), None, "lacks the signed hash"),
            (good, b"", 10**12, "too large"),
            (wrong, wrong.contents, None, "gives wrong scores"),
        ],
        start=sequence + 1,
    ):
        entry = Entry.of(file, number)
        for chunk in chunks(signer.public.id, entry, contents):
            publish(line, chunk.topic, chunk.payload, retain=True)
        manifest = Manifest("one", number, frozenset([replace(entry, size=size or entry.size)]))
        publish(line, "edgesent/one/push", signer.sign(KIND, manifest.document()))
        refuses(reason)
    assert len(list(device.state_dir.rglob("*.tflite"))) == 1


@pytest.mark.parametrize("failing", [".json", ".tflite"])
def test_a_full_disk_refuses_the_push_until_there_is_room(
    open_fleet, device, refuses, keep, model, monkeypatch, failing
):
    def write(path, contents):
        if path.suffix == failing:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        working(path, contents)

    keep(running(device))
    open_fleet.push(model("old"))
    working = store.write_atomically
    with monkeypatch.context() as patch:
        patch.setattr(store, "write_atomically", write)
        assert open_fleet.push(model("new"), status=1) == {"one": "failed old"}
        refuses("No space left")
    wait_until(lambda: open_fleet.health("one")["model"].startswith("new"), 60)


def test_a_download_that_loses_the_broker_is_no_refusal(
    open_fleet, device, keep, model, monkeypatch
):
    def lose_it_once(*_):
        monkeypatch.setattr(receiver, "download", download)
        raise BrokerError("lost the connection")

    monkeypatch.setattr(receiver, "download", lose_it_once)
    keep(running(device))
    assert open_fleet.push(model("new")) == {"one": "done new"}


def test_a_stored_model_that_is_damaged_gives_way_and_is_fetched_again(open_fleet, device, model):
    with running(device):
        open_fleet.push(model("old"))
        open_fleet.push(new := model("new"))
    digest = Entry.of(modelfile.read(new), 0).sha256
    next(device.state_dir.rglob(f"{digest}.tflite")).write_bytes(b"noise")
    with connected(device) as line:
        received(line, "edgesent/one/health")
        with running(device):
            line.wait_until(lambda: line.has_input)
            assert b'"model":"old-' in line.take_messages()[0].payload
            wait_until(lambda: open_fleet.health("one")["model"].startswith("new"), 60)


def test_a_model_that_kills_the_agent_is_given_up(model, tmp_path, monkeypatch):
    file, models = modelfile.read(model("new")), store.Store(tmp_path)
    entry, left = Entry.of(file, 1), {}

    def crash(*_):
        left.update({path: path.read_bytes() for path in tmp_path.glob("*.tries")})
        raise SystemExit

    monkeypatch.setattr(selection, "_self_check", crash)
    selector = selection.Selector(models, [])
    for _ in range(3):
        with pytest.raises(SystemExit):
            selector.select({entry}, {}, lambda _: file.contents)
        for path, contents in left.items():  # A real crash runs no `finally`.
            path.write_bytes(contents)
    assert "died 3 times" in selector.select({entry}, {}, lambda _: file.contents).failures[0]


SIGNER = Signer(bytes(range(32)))
SIGNED = SIGNER.sign(KIND, Manifest().document())


@given(st.binary() | st.integers(0, len(SIGNED) - 1).map(lambda index: flipped(SIGNED, index)))
def test_no_other_bytes_pass_for_a_signed_push(payload):
    with pytest.raises(UpdateError, match="wrong signature"):
        SIGNER.public.verify(KIND, payload)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--update-key", "update-key.pub"], "give both"),
        (["--state-dir", "state"], "give both"),
        (["--update-key", "signing.key", "--state-dir", "state"], "not the update-key.pub"),
        (["--update-key", "missing", "--state-dir", "state"], "cannot read the key"),
    ],
)
def test_bad_update_settings_stop_the_agent_at_its_start(cafe, cli, monkeypatch, options, cause):
    monkeypatch.chdir(cafe.folder)
    done = cli("doctor", "--offline", "--model", "zh", "--broker", Fleet(cafe.folder).url, *options)
    assert (done.status, cause in done.out) == (1, True)
