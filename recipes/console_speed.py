"""Times the console's pages and intake, beside a real broker and agent. It needs Linux.

python -m recipes.console_speed [COMMENTS...]
"""

import random
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import numpy as np
import psutil

from edgesent import Classifier
from edgesent.config import CallerConfig
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.handshake import caller_identity, connect
from edgesent.mqtt.message import Message
from edgesent.mqtt.polling import exchange
from edgesent_bench.processes import AgentProcess, ConsoleProcess, Mosquitto
from edgesent_console.comments import FORM, Comment, Part, counted_label, fingerprint
from edgesent_console.database import Database
from edgesent_console.samples import sample_texts
from edgesent_console.selection import Selection
from edgesent_console.store import Store

PAGES = {
    "form": "/feedback",
    "overview, 30 days": "/",
    "overview, a year": "/?days=all",
    "overview, one place and language": "/?days=365&place=Place+1&language=zh",
    "inbox": "/inbox",
    "inbox, a theme": "/inbox?view=all&theme=Price&side=negative",
    "inbox, a theme that no comment has": "/inbox?view=all&theme=zebra&side=negative",
    "inbox, a word that no comment has": "/inbox?view=all&search=toothache",
    "collect": "/collect",
    "corrections": "/corrections",
    "devices": "/devices",
}
_ORIGINALS, _ARRIVALS, _REPEATS, _VISITORS = 5000, 1000, 5, 8
_YEAR_SECONDS = 364 * 86_400
# Copies of every row, each with a place of its own. That is quicker than labelling a million.
_COPY = """
WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)
INSERT INTO comments
SELECT id + 1000 * n, abs(random()), day, source, 'Place ' || abs(random() % 5), language,
    model_label, correction, abs(random() % 2), praise, complaints, parts, text, folded
FROM comments CROSS JOIN copies
"""


def fill(path: Path, count: int) -> list[str]:
    """A year of comments, each of two sentences in one language. Returns their texts."""
    rng, classifier, now = random.Random(0), Classifier.load(), int(time.time())
    samples = [text for text, _ in sample_texts()]
    languages = [each.language for each in classifier.predict_many(samples)]
    texts = []
    for at in rng.choices(range(len(samples)), k=_ORIGINALS):
        same = [
            text for text, code in zip(samples, languages, strict=True) if code == languages[at]
        ]
        texts.append(f"{samples[at]}. {rng.choice(same)}.")

    def labelled(text: str, number: int) -> Comment:
        answer = classifier.predict(text)
        comment = Comment(text, now - rng.randrange(_YEAR_SECONDS), fingerprint(number), FORM)
        return replace(
            comment,
            language=answer.language or "",
            model_label=counted_label(answer.label, answer.uncertain),
            parts=tuple(Part(p.start, p.end, p.label) for p in classifier.parts(text, answer)),
        )

    with closing(Database(path)) as database:
        Store(database).add(map(labelled, texts, range(_ORIGINALS)))
        database.write(_COPY, [count // _ORIGINALS - 1])
    return texts


def measure(count: int, folder: Path) -> None:
    texts = fill(db := folder / "comments.db", count)[:_ARRIVALS]
    options = ("--rate-limit", _ARRIVALS, "--listen", "feedback/#")
    with (
        Mosquitto(folder) as broker,
        AgentProcess(folder, broker.url) as agent,
        ConsoleProcess(db, broker.url, *options) as console,
        closing(Database(db)) as database,
    ):
        agent.wait_online()
        print(f"\n{count:,} comments, {database.megabytes:.0f} MB")
        for name, path in PAGES.items():
            runs = [timed(console, partial(console.open, path)) for _ in range(_REPEATS)]
            show(name, "ms", *np.median(runs, axis=0) * 1000)
        senders = {
            "form": partial(by_form, console, texts),
            "MQTT": partial(by_mqtt, broker, texts),
        }
        for name, send in senders.items():
            seconds = timed(console, partial(until_labelled, Store(database), send))
            show(f"stored and labelled, by {name}", "a second", *_ARRIVALS / np.array(seconds))
        status = Path(f"/proc/{console.process.pid}/status").read_text()
        print(f"  peak memory: {int(status.split('VmHWM:')[1].split()[0]) / 1024:.0f} MiB")


def by_form(console: ConsoleProcess, texts: list[str]) -> None:
    browser = build_opener(ProxyHandler({}))

    def visit(number: int) -> None:
        form = urlencode({"text": texts[number], "nonce": number}).encode()
        with browser.open(f"{console.url}/feedback", form) as thanks:
            thanks.read()

    with ThreadPoolExecutor(_VISITORS) as visitors:
        list(visitors.map(visit, range(len(texts))))


def by_mqtt(broker: Mosquitto, texts: list[str]) -> None:
    with closing(connect(Broker.of(CallerConfig(broker.url)), caller_identity())) as connection:
        for text in texts:
            connection.publish(Message("feedback/till", text.encode()))
        while connection.unconfirmed_count:
            exchange([connection], 0.1)


def until_labelled(store: Store, send: Callable[[], None]) -> None:
    recent = Selection(first=date.today())
    expected = store.count(recent) + _ARRIVALS
    send()
    while store.count(recent) < expected or store.waiting(1):
        time.sleep(0.05)


def timed(console: ConsoleProcess, work: Callable[[], object]) -> tuple[float, float]:
    """Seconds by the clock, and of the console's processor time."""
    process = psutil.Process(console.process.pid)
    started, used = time.perf_counter(), sum(process.cpu_times()[:2])
    work()
    return time.perf_counter() - started, sum(process.cpu_times()[:2]) - used


def show(name: str, unit: str, by_clock: float, by_processor: float) -> None:
    print(f"  {name:<36}{by_clock:6.0f} {unit} ({by_processor:.0f} by processor time)", flush=True)


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or ("100_000", "1_000_000")):
        with TemporaryDirectory() as scratch:
            measure(size, Path(scratch))
