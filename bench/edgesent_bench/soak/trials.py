"""Each trial runs a broker and agents of its own, and returns its figures and a verdict."""

import json
import math
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from edgesent.errors import BrokerError
from edgesent.mqtt.client import Client
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import Topics
from edgesent_bench.caller import Caller
from edgesent_bench.processes import AgentProcess, Mosquitto
from edgesent_bench.soak import payloads
from edgesent_bench.soak.flood import publish_raw

Figures = dict[str, Any]

_TOPICS = Topics.of("kiosk")
_MAX_GROWTH_MB, _MAX_FLOOD_GROWTH_MB, _MAX_BURST_GROWTH_MB = 2, 20, 60
_STALLED_SECONDS = 60
_WARM_UP_REQUESTS = 20_000
_MB_PER_MIB = 1.048576


@dataclass(frozen=True)
class Setup:
    folder: Path
    model: str
    percent: int

    def scaled(self, count: int) -> int:
        return max(count * self.percent // 100, 1)

    @contextmanager
    def running(self, stock: bool = False) -> Iterator[tuple[Mosquitto, AgentProcess, Caller]]:
        with (
            Mosquitto(self.folder, stock=stock) as broker,
            AgentProcess(self.folder, broker.url, "--model", self.model) as agent,
        ):
            agent.wait_online()
            with closing(Caller(broker.url, _TOPICS)) as caller:
                yield broker, agent, caller


def _ordinary_requests(count: int) -> Iterator[Message]:
    return (Message(_TOPICS.request, payloads.ordinary(number)) for number in range(count))


def restarts(setup: Setup) -> Figures:
    """QoS 1 requests, while the agent is killed and the broker restarted."""
    total, kills, broker_restarts = map(setup.scaled, (100_000, 20, 5))
    faults = ["agent"] * kills + ["broker"] * broker_restarts
    random.Random(0).shuffle(faults)
    interval = total // (len(faults) + 1)
    labelled: Counter[int] = Counter()
    with setup.running() as (broker, agent, caller):

        def count(reply: Message) -> bool:
            body = orjson.loads(reply.payload)
            if "label" not in body:
                return False
            labelled[body["id"]] += 1
            is_first = labelled[body["id"]] == 1
            if is_first and faults and len(labelled) % interval == 0:
                if faults.pop() == "agent":
                    agent.kill()
                    agent.start()
                else:
                    broker.stop()
                    broker.start()
            return is_first

        caller.run(_ordinary_requests(total), min(interval, 2_000), count)
    return {
        "requests": total,
        "agent_kills": kills,
        "broker_restarts": broker_restarts,
        "unanswered": total - len(labelled),
        "duplicates": labelled.total() - len(labelled),
        "passed": len(labelled) == total and not faults,
    }


def burst(setup: Setup) -> Figures:
    """QoS 1 requests all at once, through a Mosquitto with its default settings.

    Mosquitto 2.0.11 holds 66,535 for a client, and drops any more until some are answered.
    """
    total, labelled = setup.scaled(65_000), Counter[int]()
    with setup.running(stock=True) as (broker, agent, caller), ThreadPoolExecutor(1) as thread:
        before = peak = agent.resident_mib()
        publishing = thread.submit(publish_raw, broker.port, _TOPICS.request, total, math.inf, 1)
        last_reply = time.monotonic()
        while len(labelled) < total and time.monotonic() < last_reply + _STALLED_SECONDS:
            if replies := [orjson.loads(reply.payload) for reply in caller.replies(1.0)]:
                labelled.update(body["id"] for body in replies if "label" in body)
                last_reply, peak = time.monotonic(), max(peak, agent.resident_mib())
    return {
        "requests": total,
        "offered_a_second": round(publishing.result()),
        "unanswered": total - len(labelled),
        "duplicates": labelled.total() - len(labelled),
        "before_mib": round(before, 1),
        "peak_mib": round(peak, 1),
        "passed": len(labelled) == total and (peak - before) * _MB_PER_MIB < _MAX_BURST_GROWTH_MB,
    }


def pool(setup: Setup) -> Figures:
    """Callers with retries ask a pool of three. One member is killed while it holds requests."""
    callers, each = 6, setup.scaled(2_000)
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(setup.folder))
        options = "--model", setup.model, "--pool", "shop"
        members = [
            stack.enter_context(AgentProcess(setup.folder, broker.url, *options, name=name))
            for name in ("one", "two", "three")
        ]
        for member in members:
            member.wait_online()

        def call(caller: int) -> list[float]:
            seconds = []
            with Client(broker.url, "shop", timeout=6.0) as client:
                for number in range(each):
                    if (caller, number) == (0, each // 3):
                        members[0].freeze()
                        time.sleep(0.2)
                        members[0].kill()
                    started = time.monotonic()
                    with suppress(BrokerError):
                        client.ask("We loved it")
                        seconds.append(time.monotonic() - started)
            return seconds

        with ThreadPoolExecutor(callers) as threads:
            waits = [wait for some in threads.map(call, range(callers)) for wait in some]
    return {
        "requests": callers * each,
        "unanswered": callers * each - len(waits),
        "answered_by_a_retry": sum(wait >= 2.0 for wait in waits),
        "passed": len(waits) == callers * each,
    }


def memory(setup: Setup) -> Figures:
    """Requests whose words and characters the agent has never seen."""
    total, rng, answered = setup.scaled(500_000), random.Random(0), Counter[bool]()

    def count(reply: Message) -> bool:
        answered[b'"label"' in reply.payload] += 1
        return True

    with setup.running() as (_, agent, caller):

        def send(numbers: range) -> float:
            requests = (Message(_TOPICS.request, payloads.with_new_words(n, rng)) for n in numbers)
            caller.run(requests, 200, count)
            return agent.resident_mib()

        warm = send(range(_WARM_UP_REQUESTS))
        answered.clear()
        growth = (send(range(_WARM_UP_REQUESTS, _WARM_UP_REQUESTS + total)) - warm) * _MB_PER_MIB
    return {
        "requests": total,
        "unanswered": total - answered[True],
        "warm_mib": round(warm, 1),
        "growth_mb": round(growth, 2),
        "passed": answered[True] == total and growth < _MAX_GROWTH_MB,
    }


def flood(setup: Setup) -> Figures:
    """QoS 0 at ten times the rate that the agent can sustain."""
    sample = setup.scaled(20_000)
    with setup.running() as (broker, agent, caller):
        started = time.monotonic()
        caller.run(_ordinary_requests(sample), 200, lambda _: True)
        rate = sample / (time.monotonic() - started)
        before = peak = agent.resident_mib()

        total, outcomes = 30 * sample, Counter[bool]()
        with ThreadPoolExecutor(1) as thread:
            publishing = thread.submit(publish_raw, broker.port, _TOPICS.request, total, 10 * rate)
            while (replies := caller.replies(1.0)) or not publishing.done():
                outcomes.update(b'"overloaded"' in reply.payload for reply in replies)
                peak = max(peak, agent.resident_mib())
        with Client(broker.url, _TOPICS.name, timeout=60) as client:
            recovered = "label" in client.ask("We loved it")
    return {
        "sustainable_a_second": round(rate),
        "offered_a_second": round(publishing.result()),
        "requests": total,
        "labelled": outcomes[False],
        "overloaded": outcomes[True],
        "dropped_by_the_broker": total - outcomes.total(),
        "before_mib": round(before, 1),
        "peak_mib": round(peak, 1),
        "passed": recovered and (peak - before) * _MB_PER_MIB < _MAX_FLOOD_GROWTH_MB,
    }


def fuzz(setup: Setup) -> Figures:
    """Generated payloads, each known by its correlation data."""
    total, rng = setup.scaled(10_000), random.Random(0)
    replies: Counter[bytes | None] = Counter()
    kinds: Counter[str] = Counter()

    def count(reply: Message) -> bool:
        replies[reply.correlation] += 1
        kinds[_kind_of(reply.payload)] += 1
        return replies[reply.correlation] == 1

    with setup.running() as (_, _, caller):
        requests = (
            Message(_TOPICS.request, payloads.malformed(rng), correlation=b"%d" % number)
            for number in range(total)
        )
        caller.run(requests, 50, count)
        for late_reply in caller.replies(0.5):
            count(late_reply)
    once = sum(replies[b"%d" % number] == 1 for number in range(total))
    return {
        "requests": total,
        "answered_once": once,
        **dict(kinds.most_common()),
        "passed": once == replies.total() == total and not kinds["invalid"] + kinds["internal"],
    }


def _kind_of(reply: bytes) -> str:
    def refuse(constant: str) -> None:
        raise ValueError(constant)

    try:
        body = json.loads(reply.decode(), parse_int=str, parse_constant=refuse)
    except ValueError:
        return "invalid"
    return str(body["error"]["code"]) if "error" in body else "scored"


TRIALS: dict[str, Callable[[Setup], Figures]] = {
    trial.__name__: trial for trial in (restarts, burst, pool, memory, flood, fuzz)
}
