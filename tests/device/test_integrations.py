"""Listening, Home Assistant, systemd, health and reloading."""

import json
import re
import shutil
import signal
import socket
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory

import jinja2
import pytest

from edgesent import Classifier
from edgesent.agent.features.home_assistant import discovery
from edgesent.agent.features.listening import Listening
from edgesent.config import AgentConfig
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import Topics
from support.mqtt import Caller

STORED_MODEL = Path(__file__).parents[1] / "stored" / "model-1.tflite"


def test_listening_scores_a_field_and_copies_only_what_is_kept(mosquitto, start_agent, keep):
    options = (
        "--listen",
        "tills/+",
        "--field",
        "answers.0.text",
        "--keep",
        "till.no",
        "at",
        "absent",
    )
    agent = start_agent(mosquitto.url, *options)
    caller = keep(Caller(mosquitto.port, listen="edgesent/kiosk/scored/#"))
    assert agent.stop() == 0
    source = {"till": {"no": 3}, "at": 1.5, "who": "Ada", "answers": [{"text": "awful"}]}
    caller.send({**source, "reply_to": "edgesent/kiosk/reply"}, "tills/3")
    agent.start()
    scored = caller.next()
    result = json.loads(scored.payload)
    assert scored.topic == "edgesent/kiosk/scored/tills/3"
    assert (result["label"], result["till.no"], result["at"]) == ("negative", 3, 1.5)
    assert set(result) - {"till.no", "at"} == {
        "label",
        "confidence",
        "scores",
        "uncertain",
        "language",
        "model",
    }
    assert "no field 'answers.0.text'" in caller.ask({"at": 2}, topic="tills/3")["error"]["message"]


def test_agents_that_listen_to_everything_do_not_score_any_agents_output(
    mosquitto, start_agent, keep
):
    agents = [start_agent(mosquitto.url, "--listen", "#", "--home-assistant", name=n) for n in "ab"]
    caller = keep(Caller(mosquitto.port, listen="edgesent/+/scored/#"))
    for topic in ("first", "second"):
        caller.send("great", topic)
        assert {caller.next().topic for _ in agents} == {
            f"edgesent/{n}/scored/{topic}" for n in "ab"
        }


def test_listening_takes_a_shared_subscription(mosquitto, start_agent, keep):
    start_agent(mosquitto.url, "--listen", "$share/agents/tills/+")
    caller = keep(Caller(mosquitto.port, listen="edgesent/kiosk/scored/#"))
    assert caller.ask("great", topic="tills/3")["label"] == "positive"


def test_an_old_filter_is_forgotten(mosquitto, start_agent, keep):
    assert start_agent(mosquitto.url, "--listen", "old").stop() == 0
    start_agent(mosquitto.url, "--listen", "new").wait_online(2)
    caller = keep(Caller(mosquitto.port, listen="edgesent/kiosk/scored/#"))
    caller.send("great", "old")
    caller.send("great", "new")
    assert caller.next().topic == "edgesent/kiosk/scored/new"


def test_a_source_topic_that_cannot_be_extended_is_refused_on_the_base_topic():
    listening, scored = Listening(AgentConfig("mqtt://hub", "a", listen=["#"])), "edgesent/a/scored"
    assert listening.handle(Message("一\u3000二", b"great")).reply_topic == f"{scored}/一\u3000二"
    refused = listening.handle(Message("a/" * 199, b"great"))
    assert (refused.reply_topic, refused.error_code) == (scored, "bad_reply_topic")


def test_home_assistant_can_discover_ask_and_read(mosquitto, start_agent, keep):
    start_agent(mosquitto.url, "--home-assistant")
    hub = keep(Caller(mosquitto.port, listen="homeassistant/device/+/config"))
    config = hub.reply()
    components = config["components"]
    assert {"device", "origin"} <= config.keys()
    assert len({part["unique_id"] for part in components.values()}) == len(components)

    def shown(name, value):
        return jinja2.Template(components[name]["value_template"]).render(value_json=value)

    state = keep(Caller(mosquitto.port, listen=components["label"]["state_topic"]))
    answer = state.ask('{"awful" is the word', topic=components["ask"]["command_topic"])
    assert shown("label", answer) == answer["label"]
    assert shown("label", answer | {"label": "mixed"}) == "mixed"
    assert float(shown("confidence", answer)) == pytest.approx(100 * answer["confidence"], abs=0.05)
    assert shown("uncertain", answer) == ("ON" if answer["uncertain"] else "OFF")
    refusal = state.ask("", topic=components["ask"]["command_topic"])
    assert {shown(name, refusal) for name in ("label", "confidence", "uncertain")} == {"None"}

    health = keep(Caller(mosquitto.port, listen="edgesent/kiosk/health")).reply()
    assert all(shown(n, health) for n, part in components.items() if "entity_category" in part)
    assert hub.ask("online", topic="homeassistant/status") == config


def test_a_storm_of_birth_messages_is_not_answered_one_by_one(mosquitto, start_agent, keep, caller):
    start_agent(mosquitto.url, "--home-assistant")
    hub = keep(Caller(mosquitto.port, listen="homeassistant/device/+/config"))
    for _ in range(900):
        caller.send("online", "homeassistant/status", qos=0)
    assert caller.ask("great")["label"] == "positive"
    assert hub.reply() == hub.reply()  # the retained one, and the answer to the storm
    assert hub.messages.qsize() < 30


def test_similar_names_stay_apart_in_home_assistant():
    topics = {discovery(Topics.of(name), "en").topic for name in ("a.b", "a b", "a_b")}
    assert len(topics) == 3
    assert all(topic.replace("/", "_").isidentifier() for topic in topics)


def test_health_counts_requests_and_quotes_none(cli, mosquitto, start_agent, caller, classifier):
    agent = start_agent(mosquitto.url, "--health-interval", 1)
    for payload in ("secret great", {"texts": ["secret", "secret"]}, '{"secret'):
        caller.ask(payload)
    with Caller(mosquitto.port, listen="edgesent/kiosk/health") as watcher:
        while (health := watcher.reply())["requests"] < 3:
            pass
    assert (health["texts"], health["errors"], health["model"]) == (3, 1, classifier.model_id)
    assert 0 < health["latency_ms"]["p50"] <= health["latency_ms"]["p99"]
    assert "secret" not in str(health) + agent.output()
    row = cli("status", "--broker", mosquitto.url).out.splitlines()[1].split()
    assert row[:4] == ["kiosk", "online", classifier.model_id, health["version"]]


def test_systemd_hears_of_readiness_and_life_even_without_a_broker(mosquitto, start_agent, keep):
    systemd = keep(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    systemd.bind(address := f"{keep(TemporaryDirectory())}/notify")
    systemd.settimeout(20)
    mosquitto.kill()
    variables = {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "1000000"}
    agent = start_agent(mosquitto.url, variables=variables, online=False)

    def heard_before(words):
        return list(iter(lambda: (n := systemd.recv(999)) and words not in n and n, False))

    assert systemd.recv(999) == b"READY=1"
    assert heard_before(b"WATCHDOG=1")[0].startswith(b"STATUS=cannot reach")
    mosquitto.start()
    heard_before(b" answers on ")
    assert systemd.recv(999) == b"WATCHDOG=1"
    agent.process.terminate()
    assert set(heard_before(b"STOPPING=1")) <= {b"WATCHDOG=1"}


def test_sighup_swaps_the_model_without_dropping_a_request(
    mosquitto, start_agent, caller, classifier, tmp_path
):
    path = shutil.copy(classifier.file.path, tmp_path / "model.tflite")
    agent = start_agent(mosquitto.url, "--model", path)
    path.write_bytes(classifier.file.contents[:1000])
    agent.process.send_signal(signal.SIGHUP)
    agent.wait_for_output("goes on serving")
    assert caller.ask("great")["model"] == classifier.file.id

    shutil.copy(STORED_MODEL, path)
    for number in range(500):
        caller.send({"id": number, "text": "great"})
        if number == 250:
            agent.process.send_signal(signal.SIGHUP)
    assert sorted(caller.reply()["id"] for _ in range(500)) == list(range(500))
    agent.wait_for_output("now serving")
    assert caller.ask("great")["model"] == Classifier.load(path).model_id


def test_the_node_red_flow_is_wired_to_topics_that_the_agent_answers_on(agent, caller):
    flow = json.loads((resources.files("edgesent") / "deploy/node-red.json").read_text())
    nodes = {node["type"]: node for node in flow}
    wired = {target for node in flow for port in node.get("wires", []) for target in port}
    assert wired <= {node["id"] for node in flow}
    reply_to = nodes["mqtt in"]["topic"]
    assert f'"reply_to": "{reply_to}"' in nodes["change"]["rules"][0]["to"]
    (labels,) = [node for node in flow if node.get("property") == "payload.label"]
    routes = zip(labels["rules"], labels["wires"], strict=True)
    alerts = {rule.get("v") for rule, wires in routes if wires == ["edgesent-complaint"]}
    assert alerts == {"negative", "mixed"}
    caller.send({"text": "great", "reply_to": reply_to}, nodes["mqtt out"]["topic"])
    assert caller.next().topic == reply_to


@pytest.mark.parametrize("label", ["negative", "neutral", "positive", "mixed"])
def test_the_documented_automation_alerts_on_confident_complaints(label):
    page = (Path(__file__).parents[2] / "docs" / "integrations.md").read_text("utf-8")
    conditions = [jinja2.Template(line) for line in re.findall(r'- "({{.*}})"', page)]

    def alerts(**reply):
        return all(each.render(trigger={"payload_json": reply}) == "True" for each in conditions)

    assert alerts(label=label, uncertain=False) == (label in ("negative", "mixed"))
    assert not alerts(label=label, uncertain=True)
