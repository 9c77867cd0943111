"""The hub's configuration, on a real Mosquitto."""

import shutil
import ssl
from contextlib import closing
from copy import copy
from dataclasses import replace

import pytest

from edgesent.config import CallerConfig
from edgesent.errors import BrokerError
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.connection import Identity
from edgesent.mqtt.handshake import connect
from edgesent_flash.fleet.folder import Fleet
from support.fleets import connected, publish, received, running
from support.tools import output_of, require, wait_until

OWN = {f"edgesent/one/{leaf}" for leaf in ("request", "reply/x", "status", "health", "push")}
OTHERS = {topic.replace("one", "two") for topic in OWN}
PUSHES = {"edgesent/_fleet/push/k", "edgesent/_fleet/model/k/h/0"}
DISCOVERY = {f"homeassistant/device/edgesent_{name}/config" for name in ("one", "two")}
TOPICS = {
    *(*OWN, *OTHERS, *PUSHES, *DISCOVERY),
    *("edgesent/_fleet/revoke", "edgesent/_fleet/revoked", "feedback/door", "elsewhere"),
    *("edgesent/_caller/status", "edgesent/_console/status"),
}


def ending(*leaves):
    return {topic for topic in OWN | OTHERS if topic.endswith(leaves)}


def is_admitted(config):
    try:
        with connected(config):
            return True
    except BrokerError:
        return False


def test_each_role_can_use_its_own_topics_and_no_others(cafe, hub, keep):
    fleet = Fleet(cafe.folder)
    operator = CallerConfig(**fleet.connection())
    console = CallerConfig(**fleet.connection("hub/console-client.pem"))
    configs = cafe.device("one"), cafe.issue("node-red"), console, operator
    lines = [keep(connected(config)) for config in configs]
    for line in lines:
        received(line, "#")
    writes = [{t for t in TOPICS if not publish(line, t, b"x")} for line in lines]
    reads = [received(line).keys() - {"edgesent/_caller/status"} for line in lines[:3]]
    assert writes[0] == {*OWN, "homeassistant/device/edgesent_one/config"}
    assert writes[1] == {*ending("request"), "feedback/door", *DISCOVERY}
    assert writes[2] == ending("request")
    assert reads[0] == OWN | PUSHES
    assert reads[1] - {"edgesent/_console/status"} == {*ending("x", "status", "health"), *DISCOVERY}
    assert reads[2] == {*ending("x", "status", "health"), "feedback/door"}


def test_only_this_fleets_client_certificates_are_admitted(cafe, hub, cli, tmp_path):
    device = cafe.device("one")
    assert cli("fleet", "init", tmp_path / "other").status == 0
    assert is_admitted(device)
    for certificate in (None, tmp_path / "other/operator.pem", cafe.folder / "hub/server.pem"):
        config = replace(device, cert_file=certificate, key_file=None, username="_operator")
        assert not is_admitted(config)


def test_one_device_cannot_end_anothers_session_by_guessing_its_id(cafe, hub):
    one, two = cafe.device("one"), cafe.device("two")
    with running(two):
        for client_id in ("edgesent-two", "edgesent-two/out"):
            connect(Broker.of(one), Identity(client_id)).close()
        assert cafe.health("two")["connections"] == 1
    assert two.client_id[-12:] != one.client_id[-12:]


def test_requests_to_an_absent_device_outlast_a_restart_of_the_hub(cafe, hub, keep):
    device, caller = cafe.device("one"), cafe.issue("node-red")
    with running(device):
        pass
    hub.stop()
    line = keep(hub) and keep(connected(caller))
    received(line, "edgesent/one/reply")
    publish(line, "edgesent/one/request", b"good")
    with running(device):
        assert b"positive" in wait_until(lambda: received(line))["edgesent/one/reply"]


def test_revoking_ends_a_connection_and_no_old_copy_takes_it_back(cafe, hub, keep, tmp_path):
    other = copy(cafe)
    other.folder = shutil.copytree(cafe.folder, tmp_path / "copy")
    lost, kept, caller = cafe.device("lost"), cafe.device("kept"), cafe.issue("node-red")
    with running(lost):
        line = keep(closing(connect(Broker.of(lost), Identity("thief"))))
        other("fleet", "revoke", "lost")  # This copy has never seen that certificate.
        with pytest.raises(BrokerError):
            received(line)
    cafe("fleet", "revoke", "node-red")
    assert cafe.health("lost") is None
    assert cafe("fleet", "list").out.split()[2:] == (
        ["kept", "device", "lost", "revoked", "node-red", "revoked"]
    )
    with connected(CallerConfig(**Fleet(cafe.folder).connection())) as operator:
        publish(
            operator, "edgesent/_fleet/revoke", other.folder.joinpath("revocations").read_bytes()
        )
    hub.stop()
    keep(hub)
    assert [is_admitted(each) for each in (lost, caller, kept)] == [False, False, True]
    replacement = cafe.device("lost")
    assert is_admitted(replacement)
    other("fleet", "revoke", "lost")
    assert not is_admitted(replacement)


def test_a_revocation_while_the_hub_is_away_says_so_and_is_sent_later(cafe, hub, keep):
    lost = cafe.device("lost")
    hub.stop()
    assert "NOT in force" in cafe("fleet", "revoke", "lost", status=1).err
    keep(hub)
    assert "not in this fleet" in cafe("fleet", "revoke", "typo", status=1).err
    cafe("fleet", "revoke")
    assert not is_admitted(lost)


@pytest.mark.parametrize("seconds", [1, 1_700_000_000, 4_000_000_000])
def test_certificates_and_the_revocation_list_hold_at_any_date(cafe, tmp_path, seconds):
    cafe("fleet", "broker", "--out", folder := tmp_path / "broker")
    verify = require("openssl", "`sudo apt install openssl`"), "verify", "-x509_strict"
    verify += (
        "-attime",
        seconds,
        "-CAfile",
        "authority.pem",
        "-crl_check",
        "-CRLfile",
        "revoked.pem",
    )
    output_of(*verify, "-purpose", "sslclient", cafe.device("one").cert_file, cwd=folder)
    output_of(*verify, "-verify_hostname", "cafe-hub.local", "server.pem", cwd=folder)


def test_a_client_with_the_strict_checks_of_python_3_13_connects(cafe, hub):
    broker = Broker.of(cafe.issue("node-red"))
    broker.tls.verify_flags |= ssl.VERIFY_X509_STRICT
    with closing(connect(broker, Identity("strict"))) as connection:
        assert connection.protocol == "5"


def test_the_doctor_finds_nothing_wrong_with_a_device_on_the_hub(cafe, hub, cli, model, tmp_path):
    cafe.device("one")
    config = "--config", tmp_path / "one/edgesent.toml", "--model", model("card")
    done = cli("doctor", *config, "--home-assistant")
    assert "works for this agent" in done.out
    assert "note  broker" not in done.out
