"""The agent and `doctor` on brokers as people configure them. They must agree."""

import json
import re
import time
from importlib import resources

import pytest

from edgesent import Client
from edgesent_cli.embedded_broker import start_embedded_broker
from support.mqtt import Caller, Relay
from support.tools import EDGESENT, output_of

OLD = "--protocol", "3.1.1"
LEAST_RULES = ["read edgesent/kiosk/request", "write edgesent/kiosk/reply/#"]
REQUEST_RULES = ["readwrite edgesent/kiosk/request", "write edgesent/kiosk/reply/#"]
SHIPPED_ACL = (resources.files("edgesent") / "deploy" / "mosquitto.acl").read_text()
SHIPPED_RULES = re.findall("^topic (.*)", SHIPPED_ACL.partition("user app")[0], re.MULTILINE)
EVERY_FEATURE = "--pool", "shop", "--listen", "feedback/#", "--home-assistant"
CALLER_RULES = "user app\ntopic readwrite #\n"

# Each has the broker's settings, the agent's access rules and options, and what doctor must say.
WORKING = {
    "defaults": ("", None, (), "works for this agent"),
    "3.1.1": ("", None, OLD, "max_queued_messages"),
    "no retain": ("retain_available false", None, (), "retain_available"),
    "no retain, 3.1.1": ("retain_available false", None, OLD, "retain_available"),
    "QoS 0": ("max_qos 0", None, (), "max_qos"),
    "QoS 0, 3.1.1": ("max_qos 0", None, OLD, "max_qos"),
    "small packets": ("max_packet_size 2000", None, (), "max_packet_size"),
    "one in flight": ("max_inflight_messages 1", None, ("--pool", "shop"), "works for this agent"),
    "least privilege": ("", LEAST_RULES, (), "no test message could be sent"),
    "least privilege, 3.1.1": ("", LEAST_RULES, OLD, "refuses messages on edgesent/kiosk/status"),
    "least privilege, QoS 0": ("max_qos 0", LEAST_RULES, (), "tests that could be made"),
    "cannot write health": ("", REQUEST_RULES, (), "refuses messages on edgesent/kiosk/health"),
    "shipped rules": ("", SHIPPED_RULES, EVERY_FEATURE, "let this user read it"),
    "shipped rules, 3.1.1": ("", SHIPPED_RULES, (*EVERY_FEATURE, *OLD), "let this user read it"),
}
BROKEN = {
    "login needed": ("allow_anonymous false", None, (), "allow_anonymous"),
    "one id for all": ("use_username_as_clientid true", None, (), "use_username_as_clientid"),
    "tiny messages": ("message_size_limit 95", None, (), "message_size_limit"),
    "tiny messages, 3.1.1": ("message_size_limit 95", None, OLD, "message_size_limit"),
    "cannot read": ("", ["write edgesent/kiosk/#"], (), "acl_file"),
    "cannot read, 3.1.1": ("", ["write edgesent/kiosk/#"], OLD, "acl_file"),
    "cannot write": ("", ["read edgesent/kiosk/#"], (), "acl_file"),
    "cannot write, 3.1.1": ("", ["read edgesent/kiosk/#"], OLD, "acl_file"),
    "cannot write results": ("", REQUEST_RULES, ("--listen", "a/+/#"), "kiosk/scored/a/+/#"),
    "cannot write the state": ("", REQUEST_RULES, ("--home-assistant",), "edgesent/kiosk/state"),
    "rules for another name": ("", ["readwrite edgesent/till/#"], (), "acl_file"),
    "cannot answer for the pool": (
        "",
        ["readwrite edgesent/kiosk/#", "read edgesent/shop/#"],
        ("--pool", "shop"),
        "edgesent/shop/reply/#",
    ),
    "cannot read the pool": (
        "",
        ["readwrite edgesent/kiosk/#", "write edgesent/shop/#"],
        ("--pool", "shop"),
        "edgesent/shop/request",
    ),
}


@pytest.fixture
def set_up(start_broker, tmp_path, cli):
    def start(settings, rules, options):
        if rules:
            lines = "".join(f"topic {rule}\n" for rule in rules)
            (tmp_path / "acl").write_text(f"user kiosk\n{lines}{CALLER_RULES}")
            settings += f"\nacl_file {tmp_path / 'acl'}"
        if "allow_anonymous" not in settings:
            settings += "\nallow_anonymous true"
        url, options = start_broker(settings, True).url, ("--username", "kiosk", *options)
        return url, options, cli("doctor", "--broker", url, "--name", "kiosk", *options)

    return start


@pytest.mark.parametrize("case", WORKING)
def test_doctor_passes_and_the_agent_answers(set_up, start_agent, case):
    url, options, doctor = set_up(*WORKING[case][:3])
    assert (doctor.status, WORKING[case][3] in doctor.out) == (0, True), doctor.out
    agent = start_agent(url, *options)
    with Client(url, "kiosk", username="app", timeout=30) as client:
        assert client.ask("great")["label"] == "positive"
    assert agent.stop() == 0
    assert "trying again" not in agent.output()


@pytest.mark.parametrize("case", BROKEN)
def test_doctor_fails_and_names_the_setting(set_up, case):
    *_, doctor = set_up(*BROKEN[case][:3])
    (failure,) = [line for line in doctor.out.splitlines() if line.startswith("FAIL")]
    assert (doctor.status, BROKEN[case][3] in failure) == (1, True), failure


@pytest.mark.parametrize("case", ["cannot read", "cannot read, 3.1.1"])
def test_an_agent_that_may_not_read_its_requests_never_goes_online(set_up, start_agent, case):
    url, options, _ = set_up(*BROKEN[case][:3])
    agent = start_agent(url, *options, online=False)
    agent.wait_for_output("does not deliver edgesent/kiosk/request")
    assert " answers on " not in agent.output()


def test_doctor_does_not_disturb_a_running_agent(cli, mosquitto, start_agent, keep):
    options = "--pool", "shop", "--listen", "$share/group/feedback/#", "--home-assistant"
    agent = start_agent(mosquitto.url, *options)
    watcher = keep(Caller(mosquitto.port, listen="edgesent/+/reply"))
    everything = keep(Caller(mosquitto.port, listen="edgesent/#"))
    assert cli("doctor", "--broker", mosquitto.url, "--name", "kiosk", *options).status == 0
    heard = list(everything.messages.queue)
    assert not any(b'"label"' in message.payload for message in heard)
    assert {message.payload for message in heard if message.topic.endswith("status")} == {b"online"}
    assert watcher.ask({"id": 1, "text": "great"}, topic="edgesent/shop/request")["id"] == 1
    assert agent.output().count("\n") == 1


def test_doctor_joins_no_group_of_a_running_agent(cli, start_broker):
    broker = start_broker("allow_anonymous true\nlog_type subscribe")
    cli("doctor", "--broker", broker.url, "--pool", "shop", "--listen", "$share/shop/feedback/#")
    groups = set(re.findall(r"\$share/([^/]+)/", broker.output()))
    assert groups
    assert "shop" not in groups


def test_a_pool_is_tested_although_the_broker_disconnects_for_its_topic(cli, mosquitto, keep):
    relay, sharing = keep(Relay(mosquitto.port)), []

    def cut_on(sent):
        sharing.append(b"$share" in sent)
        return sent[0] == 0x32 and b"edgesent/shop/request" in sent

    relay.cut_on = cut_on
    relay.rewrite = lambda packet: b"" if packet[0] == 0x32 and any(sharing) else packet
    doctor = cli("doctor", "--broker", relay.url, "--name", "kiosk", "--pool", "shop")
    assert (doctor.status, "no shared subscriptions" in doctor.out) == (1, True)


def test_on_amqtt_an_agent_works_and_a_pool_stops_with_the_reason(cli, start_agent):
    where = "--broker", (url := start_embedded_broker()), "--name", "kiosk"
    assert cli("doctor", *where).status == 0
    agent = start_agent(url)
    assert "(MQTT 3.1.1)" in agent.output()
    assert cli("ask", "awful", *where).out.startswith("negative")
    assert agent.stop() == 0

    doctor = cli("doctor", *where, *OLD, "--pool", "shop")
    assert (doctor.status, "no shared subscriptions" in doctor.out) == (1, True)
    member = start_agent(url, *OLD, "--pool", "shop", name="member", online=False)
    assert member.process.wait(60) == 1
    assert "no shared subscriptions" in member.output()


def with_properties(properties):
    """Adds MQTT 5 properties to a CONNACK, for limits that Mosquitto has no setting for."""

    def rewrite(connack):
        if connack[0] != 0x20:
            return connack
        size = len(properties)
        return bytes([0x20, connack[1] + size, *connack[2:4], connack[4] + size]) + (
            properties + connack[5:]
        )

    return rewrite


@pytest.mark.parametrize(
    ("properties", "options", "status", "message"),
    [
        (b"\x11\0\0\x0e\x10", (), 0, "for 3,600 s"),
        (b"\x2a\0", ("--pool", "shop"), 1, "no shared subscriptions"),
        (b"\x28\0", ("--listen", "feedback/#"), 1, "has a wildcard"),
    ],
    ids=["session expiry", "no shared subscriptions", "no wildcards"],
)
def test_agent_and_doctor_follow_the_connack(
    cli, mosquitto, start_agent, keep, properties, options, status, message
):
    relay = keep(Relay(mosquitto.port))
    relay.rewrite = with_properties(properties)
    doctor = cli("doctor", "--broker", relay.url, "--name", "kiosk", *options)
    assert (doctor.status, message in doctor.out) == (status, True)
    agent = start_agent(relay.url, *options, online=not status)
    agent.wait_for_output(message)
    assert agent.process.wait(60) == 1 if status else agent.stop() == 0


def test_the_agent_does_without_a_will_if_the_broker_takes_none(mosquitto, start_agent, keep, cli):
    relay = keep(Relay(mosquitto.port))
    relay.cut_on = lambda sent: sent[0] == 0x10 and b"offline" in sent
    start_agent(relay.url)
    assert cli("ask", "great", "--broker", mosquitto.url, "--name", "kiosk").status == 0
    assert cli("status", "--broker", mosquitto.url).out.startswith("no agents")


def test_a_stock_mosquitto_loses_nothing_of_a_burst_of_20_000(start_broker):
    figures = json.loads(output_of(*EDGESENT, "soak", "burst", "--percent", 31, "--json"))
    assert (figures["requests"], figures["unanswered"], figures["passed"]) == (20_150, 0, True)


@pytest.mark.parametrize("discarded", [1_200, 1_499], ids=["in the middle", "the last"])
def test_a_request_that_the_broker_discarded_in_a_burst_is_fetched_again(
    mosquitto, start_agent, keep, caller, discarded
):
    """Newer versions of Mosquitto do this when the socket is full."""
    relay, is_first_try = keep(Relay(mosquitto.port)), lambda packet: packet[0] == 0x32
    relay.rewrite = lambda p: b"" if is_first_try(p) and b'"id": %d,' % discarded in p else p
    agent = start_agent(relay.url)
    agent.freeze()
    sent = [caller.send({"id": number, "text": "great"}) for number in range(1_500)]
    sent[-1].wait_for_publish(60)
    agent.unfreeze()
    assert sorted(caller.reply()["id"] for _ in sent) == list(range(1_500))


def test_status_gives_the_age_of_its_figures(cli, mosquitto, caller):
    reports = {
        "fresh": {"time": time.time(), "interval_s": 300},
        "frozen": {"time": time.time() - 7_200, "interval_s": 30},
        "future": {"time": time.time() + 7_200, "interval_s": 30},
        "old-version": {"requests": 5},
        "wrong-type": {"time": "noon"},
    }
    for name, report in reports.items():
        caller.send(report, f"edgesent/{name}/health", retain=True)
        caller.send("online", f"edgesent/{name}/status", retain=True).wait_for_publish()
    listed = map(json.loads, cli("status", "--broker", mosquitto.url, "--json").out.splitlines())
    assert [(agent["age_s"] and agent["age_s"] // 3_600, agent["stale"]) for agent in listed] == [
        (0, False),
        (2, True),
        *[(None, True)] * 3,
    ]
    rows = cli("status", "--broker", mosquitto.url).out.splitlines()[1:]
    assert [row.split()[-1] for row in rows[1:]] == ["(stale)", *["unknown"] * 3]
