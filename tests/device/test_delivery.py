"""No request is lost, whatever dies."""

import json
import signal
import subprocess
import sys
import time

import pytest

from edgesent import Client
from support.mqtt import Caller, Relay
from support.tools import EDGESENT, output_of, wait_until

both_protocols = pytest.mark.parametrize("protocol", ["5", "3.1.1"])


@both_protocols
def test_requests_sent_while_the_agent_is_down_survive_a_broker_restart(
    mosquitto, start_agent, keep, protocol
):
    agent = start_agent(mosquitto.url, "--protocol", protocol)
    agent.kill()
    with Caller(mosquitto.port) as caller:
        sent = [caller.send({"id": number, "text": "great"}) for number in range(1_500)]
        sent[-1].wait_for_publish(20)
    mosquitto.stop()
    mosquitto.start()
    caller = keep(Caller(mosquitto.port))
    agent.start()
    assert sorted(caller.reply()["id"] for _ in sent) == list(range(1_500))


@both_protocols
def test_a_request_whose_reply_never_reached_the_broker_is_answered_again(
    mosquitto, start_agent, keep, caller, protocol
):
    relay = keep(Relay(mosquitto.port))
    agent = start_agent(relay.url, "--protocol", protocol)
    relay.swallow_from = b"edgesent/kiosk/reply"
    caller.send({"id": 1, "text": "great"})
    assert relay.swallowed.wait(20)
    time.sleep(0.5)  # an early acknowledgement would have reached the broker by now
    agent.kill()
    relay.swallow_from = None
    agent.start()
    assert caller.reply()["id"] == 1


def test_an_answered_request_is_not_answered_again(agent, caller):
    assert caller.ask({"id": 1, "text": "great"})["id"] == 1
    assert agent.stop() == 0
    agent.start()
    assert caller.ask({"id": 2, "text": "great"})["id"] == 2


def test_the_agent_starts_before_the_broker_and_subscribes_again(mosquitto, start_agent):
    mosquitto.kill()
    agent = start_agent(mosquitto.url, online=False)
    agent.wait_for_output("cannot reach")
    for times in (1, 2):
        with mosquitto, Caller(mosquitto.port) as caller:  # killed, so it stores nothing
            agent.wait_online(times)
            assert caller.ask("great")["label"] == "positive"


def test_an_outage_during_the_handshake_does_not_leave_it_on_3_1_1(mosquitto, start_agent, keep):
    relay = keep(Relay(mosquitto.port))
    relay.cut_on = lambda _: relay.connections == 1
    assert "(MQTT 5)" in start_agent(relay.url).output()
    assert relay.connections == 5  # cut, the proof by 3.1.1, the probe, and then its two


def test_a_late_answer_to_a_ping_is_no_fault_while_other_data_arrives(mosquitto, start_agent, keep):
    relay, pings = keep(Relay(mosquitto.port)), []
    pingresp, unrelated_puback = b"\xd0\0", b"\x40\2\0\1"
    relay.rewrite = lambda p: (pings.append(p) or unrelated_puback) if p == pingresp else p
    agent = start_agent(relay.url, "--keepalive", 2)
    wait_until(lambda: len(pings) >= 6, 60)
    assert "trying again" not in agent.output()


def test_a_silent_broker_is_noticed(mosquitto, start_agent):
    agent = start_agent(mosquitto.url, "--keepalive", 1)
    mosquitto.freeze()
    agent.wait_for_output("lost the connection")
    mosquitto.unfreeze()
    with Client(mosquitto.url, "kiosk", timeout=30) as client:
        assert client.ask("great")["label"] == "positive"


def test_a_reply_that_makes_the_broker_disconnect_becomes_an_error(
    mosquitto, start_agent, keep, caller
):
    relay = keep(Relay(mosquitto.port))
    start_agent(relay.url)
    relay.cut_on = lambda sent: b"reply/poison" in sent
    reply = caller.ask({"id": 1, "text": "great", "reply_to": "edgesent/kiosk/reply/poison"})
    assert (reply["id"], reply["error"]["code"], relay.connections) == (1, "internal", 4 * 3)
    assert caller.ask("great")["label"] == "positive"


def test_several_poison_messages_are_all_found(start_broker, start_agent, keep):
    broker = start_broker("allow_anonymous true\nmax_packet_size 10000")
    agent, caller = start_agent(broker.url, "--protocol", "3.1.1"), keep(Caller(broker.port))
    agent.freeze()
    for number in range(3):
        caller.send({"id": number, "texts": ["great"] * 300}).wait_for_publish()
    agent.unfreeze()
    refused = set()
    while len(refused) < 3:
        refused.add(caller.reply()["id"])
    caller.send({"id": "next", "text": "great"})
    while (reply := caller.reply())["id"] != "next":
        assert reply["error"]["code"] == "internal"
    assert reply["label"] == "positive"


@pytest.mark.parametrize("limit", ["max_packet_size", "message_size_limit"])
def test_a_reply_past_the_brokers_limit_becomes_an_error(start_broker, start_agent, keep, limit):
    broker = start_broker(f"allow_anonymous true\n{limit} 10000")
    agent = start_agent(broker.url)
    reply = keep(Caller(broker.port)).ask({"id": 1, "texts": ["great"] * 500})
    assert (reply["id"], reply["error"]["code"]) == (1, "too_large")
    assert "trying again" not in agent.output()


def test_a_broker_with_no_window_cannot_fill_the_agents_memory(start_broker, start_agent, keep):
    broker = start_broker("allow_anonymous true\nmax_inflight_messages 0")
    agent, caller = start_agent(broker.url, "--protocol", "3.1.1"), keep(Caller(broker.port))
    before = agent.resident_mib()
    agent.freeze()
    sent = [caller.send({"id": n, "text": "great", "x": "x" * 100_000}) for n in range(1_000)]
    sent[-1].wait_for_publish(60)
    agent.unfreeze()
    assert sorted(caller.reply()["id"] for _ in sent) == list(range(1_000))
    assert agent.resident_mib() < before + 50
    assert "trying again" not in agent.output()


@pytest.mark.parametrize("qos", [0, 1])
def test_sigterm_finishes_the_requests_it_holds(agent, caller, qos):
    caller.send({"id": "long", "texts": ["!" * 1_000] * 300}, qos=qos)
    assert caller.ask({"id": "short", "text": "great"}, qos=qos)["id"] == "short"
    assert agent.stop() == 0
    assert len(caller.reply()["results"]) == 300


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_status_goes_offline_however_the_agent_ends(mosquitto, agent, keep, ending):
    watcher = keep(Caller(mosquitto.port, listen="edgesent/kiosk/status"))
    assert watcher.next().payload == b"online"
    agent.process.send_signal(ending)
    assert watcher.next().payload == b"offline"
    assert keep(Caller(mosquitto.port, listen="edgesent/kiosk/status")).next().payload == b"offline"


def test_sigterm_ends_an_agent_that_has_no_broker(mosquitto, agent):
    mosquitto.kill()
    agent.wait_for_output("trying again")
    assert agent.stop() == 0


def test_a_dead_loop_ends_the_process_with_a_failure(mosquitto):
    script = (
        "from edgesent.agent.session import Session; from edgesent_cli.main import main;"
        "import sys; Session.step = None; sys.exit(main())"
    )
    command = [sys.executable, "-c", script, "serve", "--broker", mosquitto.url]
    assert subprocess.run(command, capture_output=True, timeout=30).returncode == 1


def test_a_pool_shares_its_requests_and_a_dead_member_gets_none(mosquitto, start_agent, keep, cli):
    members = [start_agent(mosquitto.url, "--pool", "shop", name=name) for name in "abc"]
    caller = keep(Caller(mosquitto.port, listen="edgesent/shop/reply"))

    def ask_pool(count):
        for number in range(count):
            caller.send({"id": number, "text": "great"}, "edgesent/shop/request")
        return sorted(caller.reply()["id"] for _ in range(count))

    assert ask_pool(30) == list(range(30))
    members[0].kill()
    mosquitto.wait_for_output("edgesent-a/pool", times=2)  # its coming and its going
    assert members[1].stop() == 0
    assert ask_pool(30) == list(range(30))
    stopped = json.loads(cli("status", "--broker", mosquitto.url, "--name", "b", "--json").out)
    assert (stopped["status"], stopped["pool"], stopped["requests"]) == ("offline", "shop", 10)


def test_every_soak_trial_passes_at_a_small_size(start_broker):
    out = output_of(*EDGESENT, "soak", "--percent", 5, "--json")
    trials = {figures["trial"]: figures for figures in map(json.loads, out.splitlines())}
    assert [figures["passed"] for figures in trials.values()] == [True] * 6
    assert (trials["restarts"]["agent_kills"], trials["fuzz"]["answered_once"]) == (1, 500)
    assert trials["pool"]["unanswered"] == 0


def test_a_slow_answer_to_a_subscription_still_counts(mosquitto, start_agent, keep):
    relay, is_suback = keep(Relay(mosquitto.port)), lambda packet: packet[0] == 0x90
    relay.rewrite = lambda p: time.sleep(2.5 * (is_suback(p) and relay.connections > 1)) or p
    start_agent(relay.url)


def test_many_retained_messages_do_not_make_the_agent_reconnect_for_ever(
    mosquitto, start_agent, caller
):
    for number in range(1_100):
        sent = caller.send("great", f"feedback/{number}", retain=True)
    sent.wait_for_publish(60)
    start_agent(mosquitto.url, "--listen", "feedback/#")
    time.sleep(3)
    assert mosquitto.output().count("as edgesent-kiosk/listen-") <= 2
