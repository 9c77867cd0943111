"""`Client` and `Classifier` in a threaded web server, and in one that forks after loading."""

import json
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from edgesent import BrokerError, Client
from support.mqtt import Caller

TEXTS = [f"{word} " * count for word in ("great", "awful") for count in range(1, 11)]
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")


def in_forked_children(count, work):
    """Their exit codes. A child that hangs has none."""
    children = [multiprocessing.get_context("fork").Process(target=work) for _ in range(count)]
    for child in children:
        child.start()
    for child in children:
        child.join(60)
    codes = [child.exitcode for child in children]
    for child in children:
        child.kill()
    return codes


def asks_correctly(client, size):
    """The number of results tells whose reply it is."""
    return all(len(client.ask(["great"] * size)["results"]) == size for _ in range(20))


def test_threads_that_share_a_client_each_get_their_own_replies(mosquitto, agent):
    with Client(mosquitto.url, "kiosk", timeout=60) as client, ThreadPoolExecutor(8) as threads:
        assert all(threads.map(lambda size: asks_correctly(client, size), range(1, 17)))


def test_a_late_reply_counts_while_another_thread_uses_the_client(mosquitto, keep):
    slow_agent = keep(Caller(mosquitto.port, listen="edgesent/kiosk/request"))
    with Client(mosquitto.url, "kiosk", timeout=9) as client, ThreadPoolExecutor(2) as threads:
        first = threads.submit(client.ask, "first")
        requests = [slow_agent.reply()]
        mosquitto.wait_for_output("New client connected", 3)  # the client looks who is online
        second = threads.submit(client.ask, "second")
        while requests[-1]["text"] == "first":
            requests.append(slow_agent.reply())
        for request in (requests[0], requests[-1]):
            reply = json.dumps({"id": request["id"], "label": request["text"]})
            slow_agent.send(reply, request["reply_to"])
        assert [first.result()["label"], second.result()["label"]] == ["first", "second"]


def test_a_single_try_also_says_that_an_online_agent_is_busy(mosquitto, caller, keep):
    caller.send("online", "edgesent/kiosk/status", retain=True).wait_for_publish()
    client = keep(Client(mosquitto.url, "kiosk", timeout=2, tries=1))
    with pytest.raises(BrokerError, match="is online, so it is busy"):
        client.ask("great")


def test_a_forked_client_leaves_its_parents_connection_alone(mosquitto, agent):
    def work():
        assert asks_correctly(client, 2)
        client.close()

    with Client(mosquitto.url, "kiosk", timeout=60) as client:
        assert asks_correctly(client, 1)
        assert in_forked_children(3, work) == [0] * 3
        assert in_forked_children(1, client.close) == [0]
        connections = mosquitto.output().count("New client connected")
        assert asks_correctly(client, 1)
        assert mosquitto.output().count("New client connected") == connections


def test_threads_that_share_a_classifier_get_its_usual_scores(classifier):
    expected = classifier.predict_many(TEXTS)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(classifier.predict, TEXTS * 10)) == expected * 10


def test_a_child_can_classify_although_a_thread_was_doing_so_at_the_fork(classifier):
    expected, is_over = classifier.predict("great"), threading.Event()

    def keep_busy():
        while not is_over.is_set():
            classifier.predict_many(["good " * 50] * 8)

    def work():
        assert classifier.predict("great") == expected

    with ThreadPoolExecutor(1) as thread:
        thread.submit(keep_busy)
        try:
            assert in_forked_children(8, work) == [0] * 8
        finally:
            is_over.set()
