from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt.client import topic_matches_sub

from edgesent import ConfigError
from edgesent.agent.loop import Agent
from edgesent.config import AgentConfig, CallerConfig, load_config
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.topics import check_filter, filters_overlap

STORED = Path(__file__).parents[1] / "stored"


def test_a_format_1_file_gives_every_setting_with_paths_beside_it():
    assert load_config({}, STORED / "config-1.toml") == AgentConfig(
        broker="mqtts://hub.example:8884",
        name="kiosk",
        username="kiosk",
        password_file=STORED / "password",
        ca_file=Path("/etc/edgesent/ca.pem"),
        cert_file=STORED / "kiosk.pem",
        key_file=STORED / "kiosk.key",
        protocol="5",
        keepalive=20,
        model=(str(STORED / "model-1.tflite"),),
        pool="shop",
        allow_reply=("apps/+/inbox",),
        listen=("feedback/#",),
        field="answer.text",
        keep=("till", "at"),
        home_assistant=True,
        health_interval=60,
    )


def test_flags_override_variables_which_override_the_file(monkeypatch):
    monkeypatch.setenv("EDGESENT_CONFIG", str(STORED / "config-1.toml"))
    for name, value in {"NAME": "a", "POOL": "b", "KEEP": "x, y", "HOME_ASSISTANT": "Off"}.items():
        monkeypatch.setenv(f"EDGESENT_{name}", value)
    config = load_config({"name": "flag", "pool": None})
    assert (config.name, config.pool, config.keep) == ("flag", "b", ("x", "y"))
    assert (config.home_assistant, config.keepalive) == (False, 20)


def test_a_file_as_notepad_saves_it_reads_the_same(tmp_path):
    (file := tmp_path / "a.toml").write_bytes(
        b'\xef\xbb\xbfBroker = "mqtt://hub"\r\nhome-assistant = true\r\nmodel = "en"\r\n'
    )
    assert load_config({}, file) == AgentConfig("mqtt://hub", model=("en",), home_assistant=True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('brokr = "x"', "did you mean broker"),
        ('password = "secret"', "use password_file"),
        ("keepalive = 0", "whole number from 1"),
        ("keepalive = true", "whole number from 1"),
        ('home_assistant = "maybe"', "true or false"),
        ("listen = [1]", "list of texts"),
        ("format = 2", "of format 2"),
        ("name = kiosk", "is not TOML"),
        ('name = "a/b"', "cannot be part of a topic"),
        ('name = "#"', "cannot be part of a topic"),
        ('name = "a"\npool = "a"', "a name of its own"),
        ('protocol = "4"', "5 or 3.1.1"),
        ('listen = "a/#/b"', "not a topic filter"),
        ('allow_reply = "a+"', "not a topic filter"),
        ('listen = "edgesent/#"', "where agents write"),
        ('listen = ["a/#", "+/b"]', "would score a text twice"),
        ('listen = "a/+"\nallow_reply = "#"', "would hear the replies"),
        ('field = "text"', "need --listen"),
        ('listen = "a"\nkeep = "label"', "the result has its own"),
        ('ca_file = "ca.pem"', "has no TLS"),
        ('username = "me"\npassword_file = "secret"', "cannot read the password file"),
        ('password_file = "a.toml"', "no username"),
    ],
)
def test_a_bad_setting_stops_the_start_and_is_named(tmp_path, classifier, line, cause):
    (file := tmp_path / "a.toml").write_text(f'broker = "mqtt://hub"\n{line}\n')
    with pytest.raises(ConfigError, match=cause) as refusal:
        Agent(load_config({}, file), lambda: classifier)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "shown", "path"),
    [
        ("mqtt://hub", "mqtt://hub:1883", None),
        ("MQTTS://[::1]/", "mqtts://[::1]:8883", None),
        ("wss://hub", "wss://hub:443", "/mqtt"),
        ("ws://hub:9001/ws", "ws://hub:9001", "/ws"),
    ],
)
def test_a_broker_url_gives_host_port_and_path(url, shown, path):
    broker = Broker.of(CallerConfig(url))
    assert (str(broker), broker.websocket_path) == (shown, path)


@pytest.mark.parametrize(
    "url", ["hub", "http://hub", "mqtt://", "mqtt://hub:x", "mqtt://a..b", "mqtt://me:secret@hub"]
)
def test_a_bad_broker_url_is_refused_and_not_repeated(url):
    with pytest.raises(ConfigError, match="URL") as refusal:
        Broker.of(CallerConfig(url))
    assert "secret" not in str(refusal.value)


filters = st.lists(st.sampled_from("ab+"), min_size=1, max_size=3).map("/".join)
filters |= filters.map(lambda start: f"{start}/#")


@given(filters, filters)
def test_filters_overlap_when_some_topic_matches_both(first, second):
    check_filter(first)
    topics = ["/".join(levels) for n in range(1, 5) for levels in product("ab", repeat=n)]
    both = any(topic_matches_sub(first, t) and topic_matches_sub(second, t) for t in topics)
    assert filters_overlap(first, second) == both


@given(st.text("a1.:/[]%?# é\0"))
def test_any_url_gives_a_broker_or_a_config_error(rest):
    try:
        broker = Broker.of(CallerConfig(f"mqtt://{rest}"))
    except ConfigError:
        return
    assert broker.host
    assert 0 < broker.port < 65_536
