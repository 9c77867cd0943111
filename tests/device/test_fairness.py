"""One caller cannot starve another, and acknowledgements stay in order all the same."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from edgesent import Client
from edgesent.agent.features.requests import Requests
from edgesent.agent.scheduler import Scheduler
from edgesent.agent.subscriber import Delivery
from edgesent.config import AgentConfig
from edgesent.mqtt.message import Message
from support.mqtt import Caller, Relay
from support.tools import wait_until


@pytest.fixture
def scheduler(classifier):
    feature = Requests(AgentConfig("mqtt://hub", "kiosk"))

    def parse(delivery):
        pending = feature.handle(delivery.message)
        pending.delivery, pending.model = delivery, classifier
        return pending

    return Scheduler(parse)


def add(scheduler, **request):
    payload = json.dumps(request).encode()
    scheduler.add(
        Delivery(Message("edgesent/kiosk/request", payload), None, None, 0, len(payload), 0)
    )


def step(scheduler):
    return [json.loads(pending.reply().payload)["id"] for pending in scheduler.step()]


def test_large_requests_are_finished_one_by_one_and_the_smallest_first(scheduler):
    for number, count in enumerate([40, 40, 20]):
        add(scheduler, id=number, texts=["good " * 200] * count)
    assert [step(scheduler) for _ in range(8)] == [[], [2], [], [], [0], [], [], [1]]
    assert (len(scheduler), scheduler.is_mostly_free) == (0, True)


def test_a_stream_of_smaller_requests_does_not_starve_a_large_one(scheduler):
    add(scheduler, id="larger", text="good", padding="x" * 6_000)
    finished = []
    for number in range(100):
        add(scheduler, id=number, text="good", padding="x" * 5_000)
        finished += step(scheduler)
    assert "larger" in finished


def test_a_page_of_text_overtakes_megabytes_that_have_waited_longer(scheduler):
    for number in range(20):
        add(scheduler, id=number, text="good", padding="x" * 1_000_000)
    for _ in range(15):
        step(scheduler)
    add(scheduler, id="page", text="good " * 1_000)
    assert step(scheduler) == ["page"]


def test_a_short_request_overtakes_another_callers_many_short_ones(scheduler):
    for number in range(5_000):
        add(scheduler, id=number, text="good", reply_to="edgesent/kiosk/reply/busy")
    # Of three callers, one at least has a queue apart from the busy one's.
    for name in "abc":
        add(scheduler, id=name, text="good", reply_to=f"edgesent/kiosk/reply/{name}")
    assert set(step(scheduler)[:4]) & set("abc")


def test_correlation_data_counts_towards_the_memory_limit(scheduler):
    message = Message("edgesent/kiosk/request", b"good", correlation=bytes(65_000))
    while scheduler.has_room_for(delivery := Delivery(message, None, None, 0, message.size, 0)):
        scheduler.add(delivery)
    assert 30 << 20 < len(scheduler) * 65_000 < 32 << 20
    delivery.finish()
    assert delivery.message.size == 0


def test_the_work_of_finding_parts_counts(scheduler):
    for number in range(5):
        add(scheduler, id=number, text="Good tea. Bad cake. " * 50, parts=True)
    add(scheduler, id="plain", text="Good tea. Bad cake. " * 50)
    assert [step(scheduler), step(scheduler)] == [["plain"], [0]]


@pytest.mark.parametrize("topic", ["kiosk", "shop"])
def test_a_short_request_overtakes_sixty_of_a_megabyte(start_broker, start_agent, keep, topic):
    broker = start_broker("allow_anonymous true", True)
    agent = start_agent(broker.url, "--pool", "shop")
    caller = keep(Caller(broker.port, listen=f"edgesent/{topic}/reply"))
    agent.freeze()
    for number in range(60):
        caller.send({"id": number, "texts": ["!" * 1_000] * 1_000}, f"edgesent/{topic}/request")
    caller.send({"id": "short", "text": "great"}, f"edgesent/{topic}/request").wait_for_publish(60)
    agent.unfreeze()
    while "error" in (reply := caller.reply()):  # a pool has no session in which they could wait
        assert (topic, reply["error"]["code"]) == ("shop", "overloaded")
    assert reply["id"] == "short"


def test_requests_that_did_not_fit_are_answered_once_and_all_acknowledged(agent, caller, mosquitto):
    agent.freeze()
    for number in range(120):
        padding = "x" * (1_000_000 if number % 2 else 0)
        sent = caller.send({"id": number, "text": "great", "padding": padding})
    sent.wait_for_publish(60)
    agent.unfreeze()
    assert sorted(caller.reply()["id"] for _ in range(120)) == list(range(120))
    assert agent.stop() == 0
    agent.start()
    assert caller.ask({"id": "next", "text": "great"})["id"] == "next"


def test_acknowledgements_keep_the_order_of_arrival(start_broker, start_agent, keep):
    broker = start_broker("allow_anonymous true\nlog_type all")
    start_agent(broker.url)
    caller = keep(Caller(broker.port))
    caller.send({"id": "long", "texts": ["!" * 1_000] * 200})
    for number in range(20):
        caller.send({"id": number, "text": "great"})
    assert [caller.reply()["id"] for _ in range(21)][-1] == "long"

    def acknowledged():
        lines = broker.output().split("Received PUBACK from edgesent-kiosk (Mid: ")[1:]
        return [int(line.partition(",")[0]) for line in lines]

    wait_until(lambda: len(acknowledged()) >= 21)
    assert acknowledged() == sorted(acknowledged())


def test_no_call_fails_while_one_of_two_members_is_frozen(mosquitto, start_agent):
    members = [start_agent(mosquitto.url, "--pool", "shop", name=name) for name in "ab"]
    members[0].freeze()
    with Client(mosquitto.url, "shop") as client, ThreadPoolExecutor(20) as threads:
        replies = list(threads.map(client.ask, ["great"] * 40))
    assert [reply["label"] for reply in replies] == ["positive"] * 40


def test_no_request_is_dropped_while_the_agent_fetches_those_that_did_not_fit(
    start_broker, start_agent, keep
):
    """Mosquitto drops new requests for a client that is away and has 1,000 unacknowledged."""
    broker = start_broker("allow_anonymous true", True)
    relay, caller = keep(Relay(broker.port)), keep(Caller(broker.port))
    agent = start_agent(relay.url)

    def send_one_as_it_reconnects(sent):
        if sent[0] == 0x10:
            relay.cut_on = None
            caller.send({"id": 1_240, "text": "great"}).wait_for_publish(60)

    relay.cut_on = send_one_as_it_reconnects
    agent.freeze()
    for number in range(1_240):
        request = {"id": number, "text": "great", "x": "x" * 1_000_000 * (number < 40)}
        sent = caller.send(request)
    sent.wait_for_publish(60)
    agent.unfreeze()
    assert sorted(caller.reply()["id"] for _ in range(1_241)) == list(range(1_241))
