"""Requests and replies, through a real broker."""

import json
import resource
import socket

import pytest

from edgesent import BrokerError, Client, RequestError
from edgesent_bench.bundled import bundled_texts
from edgesent_bench.processes import MOSQUITTO_HINT, free_port
from support.mqtt import Caller
from support.tools import output_of, require


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_a_burst_gets_the_labels_that_predict_gives(
    mosquitto, start_agent, keep, classifier, protocol
):
    assert f"(MQTT {protocol})" in start_agent(mosquitto.url, "--protocol", protocol).output()
    caller, texts = keep(Caller(mosquitto.port, protocol)), bundled_texts("en").texts * 8
    for number, text in enumerate(texts):
        caller.send({"id": number, "text": text}, qos=number % 2)
    replies = {reply["id"]: reply["label"] for reply in (caller.reply() for _ in texts)}
    assert replies == {n: p.label for n, p in enumerate(classifier.predict_many(texts))}


@pytest.mark.parametrize(
    "noise",
    [
        {},
        {"UserProperty": [("note", "\ufeff")]},
        {"UserProperty": [("a", "b")] * 5_000},
        {"ContentType": "\ufeff"},
        {"PayloadFormatIndicator": 2},
    ],
    ids=["none", "user property", "many properties", "content type", "format"],
)
def test_the_reply_address_is_found_among_other_properties(agent, caller, noise):
    address = {"ResponseTopic": "edgesent/kiosk/reply/me", "CorrelationData": b"\0\xff"}
    caller.send("great", **address, **noise)
    reply = caller.next()
    assert (reply.topic, reply.qos, reply.retain) == ("edgesent/kiosk/reply/me", 1, False)
    assert reply.properties.CorrelationData == b"\0\xff"


def test_no_response_topic_breaks_the_connection(agent, caller):
    below = "edgesent/kiosk/reply"
    for topic in ("", f"{below}/\ufeff", f"{below}/#", below + "/a" * 250, "door/unlock"):
        caller.send({"id": topic, "text": "great"}, ResponseTopic=topic)
    caller.send({"id": "last", "text": "great"})
    refusals = list(iter(lambda: caller.reply().get("error"), None))
    assert refusals  # a newer Mosquitto drops some of these itself
    assert {error["code"] for error in refusals} == {"bad_reply_topic"}
    assert "trying again" not in agent.output()


def test_a_giant_request_is_refused_without_being_held(agent, caller):
    before = agent.resident_mib()
    assert caller.ask(b"x" * (60 << 20))["error"]["code"] == "too_large"
    assert agent.resident_mib() < before + 20
    for _ in range(70):  # more than the broker's window
        caller.send(b"x" * (1 << 20) + b"x")
    assert {caller.reply()["error"]["code"] for _ in range(70)} == {"too_large"}


def test_short_requests_overtake_a_huge_one_which_keeps_the_connection(
    mosquitto, start_agent, caller
):
    agent = start_agent(mosquitto.url, "--keepalive", 2)
    caller.send({"id": "huge", "texts": ["!" * 1_000] * 1_000})
    for number in range(100):
        caller.send({"id": number, "text": "great"})
    assert [caller.reply()["id"] for _ in range(101)] == [*range(100), "huge"]
    assert "trying again" not in agent.output()


def test_qos_0_gets_overloaded_when_the_buffer_is_full(agent, caller):
    for number in range(40):
        caller.send({"id": number, "texts": ["!" * 1_000] * 1_000}, qos=0)
    assert caller.reply()["error"]["code"] == "overloaded"
    caller.send({"id": "kept", "text": "great"}, qos=1)
    while (reply := caller.reply())["id"] != "kept":
        assert reply["error"]["code"] == "overloaded"
    assert reply["label"] == "positive"


def test_a_retained_request_is_not_answered(mosquitto, start_agent, caller):
    caller.send({"id": "old", "text": "great"}, retain=True).wait_for_publish()
    start_agent(mosquitto.url)
    assert caller.ask({"id": "new", "text": "great"})["id"] == "new"


def test_ask_prints_the_reply(cli, mosquitto, agent):
    where = ["--broker", mosquitto.url, "--name", "kiosk"]
    assert json.loads(cli("ask", "great", "--json", *where).out)["label"] == "positive"
    several = cli("ask", "awful", "", "great", *where)
    labels = [line.split()[0] for line in several.out.splitlines()]
    assert (labels, several.status) == (["negative", "error:", "positive"], 1)
    assert cli("ask", " ", *where).err == "edgesent: error: text is empty\n"


def test_ask_gives_parts(cli, mosquitto, agent, classifier):
    text, where = "Great coffee. Filthy toilets.", ["--broker", mosquitto.url, "--name", "kiosk"]
    parts = json.loads(cli("ask", text, "--parts", "--json", *where).out)["parts"]
    assert [(part["start"], part["end"]) for part in parts] == [(0, 13), (14, 29)]
    assert [part["label"] for part in parts] == [part.label for part in classifier.parts(text)]


def test_ask_says_that_an_online_agent_is_busy(cli, mosquitto, agent):
    agent.freeze()
    done = cli("ask", "hi", "--broker", mosquitto.url, "--name", "kiosk", "--timeout", 4)
    assert "'kiosk' is online, so it is busy" in done.err


def test_ask_says_whether_the_broker_or_the_agent_is_missing(cli, mosquitto):
    no_agent = cli("ask", "hi", "--broker", mosquitto.url, "--name", "nobody", "--timeout", 0.2)
    assert "is an agent named 'nobody' running" in no_agent.err
    assert "cannot reach" in cli("ask", "hi", "--broker", f"mqtt://127.0.0.1:{free_port()}").err


def test_the_client_outlives_a_broker_restart_and_many_replies(mosquitto, agent):
    with Client(mosquitto.url, "kiosk", timeout=20) as client:
        assert {client.ask("great")["label"] for _ in range(100)} == {"positive"}
        mosquitto.stop()
        mosquitto.start()
        assert [r["label"] for r in client.ask(("awful",))["results"]] == ["negative"]
        with pytest.raises(RequestError, match="over the limit"):
            client.ask(["x" * 2_000] * 1_000)


def test_the_client_works_in_a_process_with_many_open_files(mosquitto, agent, keep):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2_000), limits[1]))
    for _ in range(1_100):
        keep(socket.socket())
    with Client(mosquitto.url, "kiosk") as client:
        assert client.ask("great")["label"] == "positive"


def test_the_client_gives_up_on_a_frozen_broker(mosquitto):
    mosquitto.freeze()
    with pytest.raises(BrokerError, match="does not answer"):
        Client(mosquitto.url, "kiosk", timeout=0.2)


def test_the_client_sends_again_and_then_gives_up(mosquitto, keep):
    listener = keep(Caller(mosquitto.port, listen="edgesent/kiosk/request"))
    with Client(mosquitto.url, "kiosk", timeout=1.5, tries=3) as client, pytest.raises(BrokerError):
        client.ask("great")
    assert len({listener.next().payload for _ in range(3)}) == 1
    assert listener.messages.empty()


def test_mosquittos_tools_work_as_the_docs_show(mosquitto, agent, caller):
    where = "-h", "127.0.0.1", "-p", mosquitto.port, "-t", "edgesent/kiosk/request"
    output_of(
        require("mosquitto_pub", MOSQUITTO_HINT), *where, "-q", 1, "-m", '{"id":7,"text":"Bad"}'
    )
    assert caller.reply()["id"] == 7
    rr = require("mosquitto_rr", MOSQUITTO_HINT)
    reply = output_of(rr, *where, "-e", "edgesent/kiosk/reply/me", "-W", 10, "-m", "We loved it")
    assert json.loads(reply)["label"] == "positive"
