import json

import pytest

from edgesent_bench.measure import bundled_texts
from edgesent_cli.embedded_broker import free_port, start_embedded_broker
from support.mqtt import HINT, AgentProcess, Caller, Mosquitto
from support.tools import output_of, require


@pytest.fixture
def agent(mosquitto, tmp_path):
    with AgentProcess(tmp_path, mosquitto.url) as process:
        process.ready()
        yield process


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
@pytest.mark.parametrize("qos", [0, 1])
def test_a_burst_gets_the_labels_that_predict_gives(mosquitto, tmp_path, classifier, protocol, qos):
    texts = bundled_texts().texts * 8
    with (
        AgentProcess(tmp_path, mosquitto.url, "--protocol", protocol) as agent,
        Caller(mosquitto.port, protocol) as caller,
    ):
        agent.said(f"(MQTT {protocol})")
        for number, text in enumerate(texts):
            caller.send({"id": number, "text": text}, qos=qos)
        replies = {reply["id"]: reply["label"] for reply in (caller.reply() for _ in texts)}
    assert replies == {n: p.label for n, p in enumerate(classifier.predict_many(texts))}


def test_response_topic_and_correlation_data_are_honoured(mosquitto, agent):
    with Caller(mosquitto.port) as caller:
        caller.send("great", ResponseTopic="edgesent/kiosk/reply/me", CorrelationData=b"\0\xff")
        reply = caller.next()
    assert (reply.topic, reply.qos, reply.retain) == ("edgesent/kiosk/reply/me", 1, False)
    assert reply.properties.CorrelationData == b"\0\xff"


@pytest.mark.parametrize(
    "properties",
    [
        {"UserProperty": [("note", "\ufeff")]},
        {"ContentType": "\ufeff"},
        {"ResponseTopic": "edgesent/kiosk/reply/\ufeff"},
        {"PayloadFormatIndicator": 2},
        {"ResponseTopic": ""},
        {"ResponseTopic": "edgesent/kiosk/reply" + "/a" * 250},
        {"ResponseTopic": "edgesent/kiosk/reply/#"},
    ],
)
def test_odd_properties_do_not_break_the_connection(mosquitto, agent, properties):
    with Caller(mosquitto.port) as caller:
        caller.send({"id": "odd", "text": "great"}, **properties)
        caller.send({"id": "next", "text": "great"})
        # A newer Mosquitto drops some of these itself.
        while (reply := caller.reply())["id"] != "next":
            assert reply["id"] == "odd"
    assert "trying again" not in agent.log.read_text()


def test_a_retained_request_is_not_answered(mosquitto, tmp_path):
    with Caller(mosquitto.port) as caller:
        caller.send({"id": "old", "text": "great"}, retain=True).wait_for_publish()
        with AgentProcess(tmp_path, mosquitto.url) as agent:
            agent.ready()
            assert caller.ask({"id": "new", "text": "great"})["id"] == "new"


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_status_goes_offline_however_the_agent_ends(mosquitto, agent, ending):
    with Caller(mosquitto.port, listen="edgesent/kiosk/status") as watcher:
        assert watcher.next().payload == b"online"
        assert getattr(agent, ending)() in (0, None)
        assert watcher.next().payload == b"offline"
    with Caller(mosquitto.port, listen="edgesent/kiosk/status") as latecomer:
        assert latecomer.next().payload == b"offline"


def test_the_agent_starts_before_the_broker_and_outlives_a_restart(tmp_path):
    broker = Mosquitto(tmp_path)
    with AgentProcess(tmp_path, broker.url) as agent:
        agent.said("cannot reach")
        for times in (1, 2):
            with broker, Caller(broker.port) as caller:
                agent.ready(times)
                assert caller.ask("great")["label"] == "positive"


def test_agent_and_ask_fall_back_on_a_broker_without_mqtt_5(cli, tmp_path):
    url = str(start_embedded_broker())
    with AgentProcess(tmp_path, url) as agent:
        agent.said("(MQTT 3.1.1)")
        assert cli("ask", "awful", "--broker", url, "--name", "kiosk").out.startswith("negative")


def test_ask_prints_the_reply(cli, mosquitto, agent):
    where = ["--broker", mosquitto.url, "--name", "kiosk"]
    assert json.loads(cli("ask", "great", "--json", *where).out)["label"] == "positive"
    several = cli("ask", "awful", "", "great", *where)
    assert [line.split()[0] for line in several.out.splitlines()] == [
        "negative",
        "error:",
        "positive",
    ]
    assert several.status == 1
    assert cli("ask", " ", *where).err == "edgesent: error: text is empty\n"


def test_ask_says_whether_the_broker_or_the_agent_is_missing(cli, mosquitto):
    no_agent = cli("ask", "hi", "--broker", mosquitto.url, "--name", "nobody", "--timeout", 0.2)
    assert "is an agent named 'nobody' running?" in no_agent.err
    assert "cannot reach" in cli("ask", "hi", "--broker", f"mqtt://127.0.0.1:{free_port()}").err


def test_mosquitto_rr_works_as_the_docs_show(mosquitto, agent):
    reply = output_of(
        *(require("mosquitto_rr", HINT), "-h", "127.0.0.1", "-p", mosquitto.port, "-W", 10),
        *("-t", "edgesent/kiosk/request", "-e", "edgesent/kiosk/reply/me", "-m", "We loved it"),
    )
    assert json.loads(reply)["label"] == "positive"
