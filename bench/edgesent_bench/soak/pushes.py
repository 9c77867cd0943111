"""Trials of new models over the air."""

import io
import random
import subprocess
import time
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson

from edgesent import modelfile
from edgesent.config import CallerConfig
from edgesent.errors import EdgesentError
from edgesent.modelfile import ModelFile
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.client import Client
from edgesent.mqtt.handshake import caller_identity, connect
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import PUSHES, Topics
from edgesent.updates.manifest import KIND, Entry, Manifest
from edgesent.updates.signing import Signer
from edgesent.updates.transfer import chunks
from edgesent_bench.caller import Caller
from edgesent_bench.processes import EDGESENT, LOOPBACK, AgentProcess, Mosquitto, Process, free_port
from edgesent_bench.soak import payloads
from edgesent_bench.soak.trials import Figures, Setup

_OPEN_REQUESTS_PER_AGENT = 2


def changed_copy(file: ModelFile, path: Path, **changes: Any) -> ModelFile:
    """The same network under other metadata, and so with another id."""
    graph = file.contents[: zipfile.ZipFile(io.BytesIO(file.contents)).infolist()[0].header_offset]
    path.write_bytes(modelfile.pack(graph, replace(file.metadata, **changes)))
    return modelfile.read(path)


def push(setup: Setup) -> Figures:
    """`fleet push` through a hub, to agents that are kept busy with requests all the while."""
    folder, url = setup.folder, f"mqtts://{LOOPBACK}:{free_port()}"
    names = [f"till-{number}" for number in range(setup.scaled(50))]
    fleet = "--fleet", folder / "fleet"
    _run("fleet", "init", fleet[1], "--address", url.removeprefix("mqtts://"))
    _run("fleet", "broker", *fleet, "--out", folder / "hub")
    _run("fleet", "issue", "load", *fleet, "--out", folder / "load")
    new = changed_copy(modelfile.read(setup.model), folder / "new.tflite", name="new")
    pushing = Process([*EDGESENT, "fleet", "push", new.path, *fleet], folder / "push.log")
    sent, seconds, models = 0, 0.0, dict[int, str | None]()

    def requests() -> Iterator[Message]:
        nonlocal sent, seconds
        started = time.monotonic()
        while pushing.process.poll() is None:
            yield Message(Topics.of(names[sent % len(names)]).request, payloads.ordinary(sent))
            sent += 1
        seconds = time.monotonic() - started

    def count(reply: Message) -> bool:
        body = orjson.loads(reply.payload)
        is_first, models[body["id"]] = body["id"] not in models, body.get("model")
        return is_first

    with ExitStack() as stack:
        hub = stack.enter_context(Process([*EDGESENT, "hub", folder / "hub"], folder / "hub.log"))
        stack.callback(hub.stop)  # so that it stops its Mosquitto
        hub.wait_for_output("the hub is up")
        for name in names:
            _run("fleet", "issue", name, "--device", *fleet, "--out", folder / name)
            options = "--config", folder / name / "edgesent.toml", "--model", setup.model
            stack.enter_context(AgentProcess(folder, url, *options, name=name)).wait_online()
        files = ("authority.pem", "certificate.pem", "key.pem")
        authority, certificate, key = (folder / "load" / file for file in files)
        login = CallerConfig(url, ca_file=authority, cert_file=certificate, key_file=key)
        caller = stack.enter_context(closing(Caller(login, *map(Topics.of, names))))
        stack.enter_context(pushing)
        caller.run(requests(), _OPEN_REQUESTS_PER_AGENT * len(names), count)
    lines = [line for line in pushing.output().splitlines() if line.startswith("till-")]
    outcomes = Counter(line.split()[1] for line in lines)
    updated = sum(new.id in line.split()[2] for line in lines)
    labelled = sum(map(bool, models.values()))
    return {
        "agents": len(names),
        "updated": updated,
        **{outcome: count for outcome, count in outcomes.items() if outcome != "done"},
        "push_seconds": round(seconds, 1),
        "requests": sent,
        "by_the_new_model": Counter(models.values())[new.id],
        "unanswered": sent - labelled,
        "passed": updated == len(names) and labelled == sent,
    }


def kills(setup: Setup) -> Figures:
    """The agent is killed at a random point of each update, and started again."""
    folder, total, rng, signer = setup.folder, setup.scaled(100), random.Random(0), Signer()
    (key := folder / "update-key.pub").write_bytes(signer.public.encode())
    base, outcomes = modelfile.read(setup.model), Counter[str]()
    options = "--model", setup.model, "--update-key", key, "--state-dir", folder / "state"
    with Mosquitto(folder) as broker, AgentProcess(folder, broker.url, *options) as agent:

        def send(number: int) -> str:
            file = changed_copy(base, folder / "new.tflite", name=f"push{number}")
            entry = Entry.of(file, number)
            signed = signer.sign(KIND, Manifest(None, number, frozenset([entry])).document())
            manifest = Message(f"{PUSHES}/{signer.public.id}", signed, retain=True)
            with closing(connect(Broker.of(CallerConfig(broker.url)), caller_identity())) as link:
                for message in (*chunks(signer.public.id, entry, file.contents), manifest):
                    link.publish(message)
                link.wait_until(lambda: not link.unconfirmed_count)
            return file.id

        agent.wait_online()
        old, started = send(1), time.monotonic()
        agent.wait_for_output(f"now serving {old}")
        duration = time.monotonic() - started
        for kill in range(total):
            new = send(kill + 2)
            time.sleep(rng.uniform(0, duration))
            agent.kill()
            earlier = len(agent.output())
            agent.start()
            agent.wait_online(kill + 2)
            first = agent.output()[earlier:].partition(" answers on ")[0].splitlines()[-1]
            with Client(broker.url, "kiosk", timeout=60) as client:
                reply = client.ask("We loved it", language=base.metadata.languages[0])
            if reply["model"] in (old, new):
                outcomes.update(old=int(old in first), new=int(new in first))
            agent.wait_for_output(f"now serving {new}")  # It finishes the update by itself.
            old = new
    return {
        "kills": total,
        "restarted_with_the_old": outcomes["old"],
        "restarted_with_the_new": outcomes["new"],
        "passed": outcomes["old"] + outcomes["new"] == total,
    }


def _run(*arguments: object) -> None:
    done = subprocess.run([*EDGESENT, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise EdgesentError(done.stderr.removeprefix("edgesent: error:").strip())


TRIALS = {trial.__name__: trial for trial in (push, kills)}
