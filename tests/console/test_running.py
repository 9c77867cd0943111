"""The console as a process, with a real broker and agent."""

import json
import socket
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from itertools import count

import pytest
import trustme

from edgesent.config import AgentConfig
from edgesent.mqtt.message import Message
from edgesent_bench.processes import LOOPBACK, free_port
from edgesent_console.database import Database
from edgesent_console.mqtt.collector import Collector
from edgesent_console.mqtt.devices import problems_of
from edgesent_console.selection import Selection
from edgesent_console.store import Store
from support.mqtt import Caller
from support.tools import output_of, wait_until


@pytest.fixture
def stored(tmp_path):
    store = Store(Database(tmp_path / "comments.db"))
    return lambda: {comment.text: comment for comment in store.find_all(Selection())}


def test_comments_wait_for_an_agent_that_is_away_and_no_requests_pile_up(
    mosquitto, agent, start_console, stored, keep
):
    agent.stop()
    console = start_console(mosquitto.url)
    wait_until(lambda: "offline" in console.open("/devices"))
    requests = keep(Caller(mosquitto.port, listen="edgesent/kiosk/request"))
    mixed = "😀 Great coffee, but the toilets were filthy"
    assert "Thank you" in console.open("/feedback", text=mixed)
    console.open("/feedback", text="服务太差了，很失望")
    wait_until(lambda: "is not online" in console.open("/"))
    assert requests.messages.empty()

    agent.start()
    wait_until(lambda: "waiting" not in {comment.label for comment in stored().values()}, 60)
    assert {(c.language, c.label) for c in stored().values()} == {
        ("en", "mixed"),
        ("zh", "negative"),
    }
    assert stored()[mixed].opinions("negative") == ["but the toilets were filthy"]
    assert "en-" in console.open("/devices")
    assert console.stop() == 0
    assert "coffee" not in console.output()


def test_published_texts_are_kept_even_while_the_console_is_down(
    mosquitto, caller, start_console, stored
):
    console = start_console(mosquitto.url, "--listen", "feedback/#")
    wait_until(lambda: caller.send("Hello", "feedback/till/1") and stored())
    console.kill()
    for payload in (b"\xff", {"other": 1}, {"text": 5}, {"text": "Cold", "place": "Bar"}):
        caller.send(payload, "feedback/till/2").wait_for_publish()
    console.start()
    wait_until(lambda: "Cold" in stored())
    assert {c.text: c.place for c in stored().values()} == {"Hello": "till/1", "Cold": "Bar"}
    assert "since the console started: 3" in console.open("/collect")


def test_a_redelivered_message_is_stored_once_and_a_reused_packet_id_is_not_one(site):
    config = AgentConfig("mqtt://127.0.0.1:1", listen=("feedback",), field="a.b")
    message = Message("feedback", json.dumps({"a": {"b": "Great"}}).encode(), packet_id=1)
    collector = Collector(config, site.store)
    for each in (
        message,
        message._replace(is_duplicate=True),
        message._replace(retain=True),
        message,
    ):
        collector.store_texts([each])
    assert site.texts() == ["Great"] * 2


def test_a_kill_loses_no_comment_that_was_thanked_for(start_console, stored):
    console, thanked, numbers = (
        start_console(f"mqtt://{LOOPBACK}:{free_port()}", "--rate-limit", 9999),
        [],
        count(),
    )

    def visit():
        with suppress(OSError, HTTPException):
            for number in numbers:
                console.open("/feedback", text=f"Comment {number}")
                thanked.append(f"Comment {number}")

    with ThreadPoolExecutor() as visitors:
        for _ in range(4):
            visitors.submit(visit)
        wait_until(lambda: len(thanked) > 40)
        console.kill()
    console.start()
    assert set(thanked) <= stored().keys()
    wait_until(lambda: "cannot reach" in console.open("/devices"))


def test_the_network_gets_the_form_in_the_clear_and_the_rest_by_https(
    start_console, tmp_path, keep
):
    authority, port, pem = trustme.CA(), free_port(), tmp_path / "hub.pem"
    authority.issue_cert(LOOPBACK).private_key_and_cert_chain_pem.write_to_path(pem)
    console = start_console(
        f"mqtt://{LOOPBACK}:{free_port()}", "--https-cert", pem, "--https-port", port
    )

    def get(connection, path):
        connection.request("GET", path, headers={"Host": "hub.local"})
        response = connection.getresponse()
        return response.status, response.getheader("Location"), response.read()

    plain = HTTPConnection(console.url.removeprefix("http://"))
    assert get(plain, "/feedback")[0] == 200
    assert get(plain, "/sign-in")[:2] == (303, f"https://hub.local:{port}/")
    keep(socket.create_connection((LOOPBACK, port)))  # a silent client holds up no other
    authority.configure_trust(context := ssl.create_default_context())
    secure = HTTPSConnection(LOOPBACK, port, context=context, timeout=9)
    assert b'type="password"' in get(secure, "/sign-in")[2]


def test_the_console_does_not_start_without_a_password_or_on_a_busy_port(cli, tmp_path, keep):
    port = keep(socket.create_server((LOOPBACK, 0))).getsockname()[1]
    broker = f"mqtt://{LOOPBACK}:{free_port()}"
    command = "console", "--broker", broker, "--db", tmp_path / "new.db", "--port", port
    assert "needs a password" in cli(*command).err
    assert not list(tmp_path.iterdir())
    (file := tmp_path / "password").write_text("long enough\n")
    assert f"cannot listen on port {port}" in cli(*command, "--console-password-file", file).err


def test_the_owner_can_always_come_in_by_loopback(start_console):
    console = start_console(f"mqtt://{LOOPBACK}:{free_port()}", "--host", "127.0.0.2")
    assert "No comments yet" in console.open("/")
    assert "form at http://127.0.0.2:" in console.output()


def test_the_console_does_not_load_the_models_runtime():
    script = "import sys, edgesent_cli.commands.console; print('edgesent.runtime' in sys.modules)"
    assert output_of(sys.executable, "-c", script) == "False\n"


def test_what_is_wrong_with_a_device_is_said():
    agent = {"status": "online", "stale": False, "throttling": None, "update": None}
    assert problems_of(agent) == []
    power, update = problems_of(
        agent | {"throttling": ["under_voltage"], "update": {"refused": "the disk is full"}}
    )
    assert ("power supply" in power, "the disk is full" in update) == (True, True)
