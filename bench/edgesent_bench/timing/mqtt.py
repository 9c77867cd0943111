"""Times an agent beside an echo client, through a local Mosquitto: QoS 1, one text a request."""

import statistics
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from itertools import cycle, islice
from pathlib import Path

import orjson

from edgesent.errors import EdgesentError
from edgesent.limits import MAX_TEXT_CHARACTERS
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import Topics
from edgesent_bench.caller import Caller
from edgesent_bench.processes import AgentProcess, Mosquitto, Process
from edgesent_bench.results.benchmark import MqttTiming, ServerTiming
from edgesent_bench.timing.candidates import Candidate
from edgesent_bench.timing.latency import percentiles

_ROUND_TRIPS, _SUSTAINED, _OPEN_REQUESTS = 500, 3000, 128
_TIMEOUT_SECONDS = 60
_MIXED_LENGTHS = [("good! " * MAX_TEXT_CHARACTERS)[:n] for n in (1, 100, 5000, MAX_TEXT_CHARACTERS)]
_MIXED_LENGTHS.append("!" * MAX_TEXT_CHARACTERS)


def measure_mqtt(model: Candidate, texts: Sequence[str], rounds: int, folder: Path) -> MqttTiming:
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(folder))
        agent = stack.enter_context(
            AgentProcess(folder, broker.url, "--model", model.source, name="agent")
        )
        command = [sys.executable, "-m", "edgesent_bench.echo", broker.port, "echo"]
        echo = stack.enter_context(Process(command, folder / "echo.log"))
        agent.wait_online()
        echo.wait_for_output("listening")
        processes = {"agent": agent, "echo": echo}
        callers = {
            n: stack.enter_context(closing(Caller(broker.url, Topics.of(n)))) for n in processes
        }
        trips: dict[str, list[float]] = {name: [] for name in processes}
        rates: dict[str, list[float]] = {name: [] for name in processes}
        for name in processes:
            _round_trips(callers[name], _requests(name, texts, 100))
        for name in list(processes) * rounds:
            trips[name] += _round_trips(callers[name], _requests(name, texts, _ROUND_TRIPS))
            rates[name].append(_rate(callers[name], _requests(name, texts, _SUSTAINED)))
        for name in processes:
            _round_trips(callers[name], _requests(name, _MIXED_LENGTHS, 2 * len(_MIXED_LENGTHS)))
        timings = (
            ServerTiming(
                percentiles(trips[name]),
                round(statistics.median(rates[name])),
                round(process.resident_mib(), 1),
            )
            for name, process in processes.items()
        )
        return MqttTiming(model.description.short_name, *timings)


def _requests(name: str, texts: Sequence[str], count: int) -> list[Message]:
    topic = Topics.of(name).request
    bodies = ({"id": n, "text": text} for n, text in enumerate(islice(cycle(texts), count)))
    return [Message(topic, orjson.dumps(body)) for body in bodies]


def _round_trips(caller: Caller, requests: Sequence[Message]) -> list[float]:
    seconds = []
    for request in requests:
        started = time.perf_counter()
        caller.send(request)
        while not caller.replies(1.0):
            if time.perf_counter() > started + _TIMEOUT_SECONDS:
                raise EdgesentError(f"no reply came on {request.topic}")
        seconds.append(time.perf_counter() - started)
    return seconds


def _rate(caller: Caller, requests: Sequence[Message]) -> float:
    replies: list[Message] = []

    def count(reply: Message) -> bool:
        replies.append(reply)
        return True

    started = time.perf_counter()
    caller.run(requests, _OPEN_REQUESTS, count)
    return len(replies) / (time.perf_counter() - started)
