"""`Client` and `Classifier` in a threaded web server, and in one that forks after loading."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from edgesent import Client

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
