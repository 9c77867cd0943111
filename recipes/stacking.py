"""Trains and measures the ensemble on 8:2 splits, by distinct text, of the paper's corpora."""

import random
import re
import subprocess
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import orjson

from edgesent.files import write_atomically, write_json
from edgesent.labels import SENTIMENTS
from edgesent.tokenizer import is_blank
from edgesent_bench.records import RECORDS
from edgesent_bench.results.benchmark import Benchmark
from edgesent_bench.results.ensemble import DeviceModel, EnsembleResult, Subset
from edgesent_bench.results.loading import from_json
from edgesent_ensemble.ensemble import Ensemble
from edgesent_ensemble.evaluation import unseen_by
from edgesent_train.corpus import identity
from recipes.sources import Rated, Sources
from recipes.steps import parser_for, polar_examples, run
from recipes.zh_data import bare_post, posts

CREDITS = {
    "imdb": "Maas et al. 2011 (stanfordnlp/imdb)",
    "weibo_senti_100k": "ChineseNlpCorpus (dirtycomputer/weibo_senti_100k)",
}
_Result = TypeVar("_Result", Benchmark, EnsembleResult)
_TASKS = ("imdb", "weibo", "weibo-without-emoticons")
_EMOTICON = re.compile(r"\[[^][]{1,8}\]")
_EDGESENT: list[str | Path] = [sys.executable, "-m", "edgesent_cli"]
_DEVICE_FIGURES = ("model", "bytes", "accuracy", "accuracy_interval", "batched_us", "resident_mib")
_CLAIMED = ("cnn", "bilstm", "svm", "cnn-bilstm", "three", "four")
_CLAIMS = {
    "imdb": (0.966, 0.9694, 0.8594, 0.9712, 0.9566, 0.9766),
    "weibo": (0.8688, 0.8722, 0.8027, 0.8661, 0.9397, 0.9424),
}


def recipe(arguments: Namespace) -> None:
    sources = Sources(arguments.data, CREDITS)
    for task in arguments.tasks:
        data, model = arguments.work / task, arguments.work / f"{task}.run"
        path = RECORDS / f"ensemble-{task}.json"
        train, test = _split(_rows(sources, task))
        if not arguments.device_only:
            _write(train, data / "train.jsonl")
            _write(test, data / "test.jsonl")
            subprocess.run([*_EDGESENT, "ensemble", "train", data, "--out", model], check=True)
            write_json(path, _measure(model, test, task))
        record = from_json(EnsembleResult, orjson.loads(path.read_bytes()))
        write_json(path, replace(record, device=_measure_device(model, test, sources, task)))


def _measure(model: Path, test: list[Rated], task: str) -> EnsembleResult:
    claimed = dict(zip(_CLAIMED, _CLAIMS.get(task, ()), strict=False))
    record = replace(_evaluate(model, test), claimed=claimed)
    if task != "weibo":
        return record
    agreed = _evaluate(model, _with_one_label(test))
    subset = Subset(rows=agreed.rows, members=agreed.members, stacks=agreed.stacks)
    return replace(record, one_label=subset)


def _measure_device(model: Path, test: list[Rated], sources: Sources, task: str) -> DeviceModel:
    """The corpora have two labels, so `bench` compares a model that has more by polarity."""
    name, rows = _device_and_its_unseen(test, sources, task)
    unseen = unseen_by(Ensemble(model), polar_examples(rows))
    rows = list(zip(unseen.texts, map(SENTIMENTS.index, unseen.labels), strict=True))
    (measured,) = _result_on(rows, Benchmark, "bench", name, "--without", "peers", "--data").results
    figures = {key: getattr(measured, key) for key in _DEVICE_FIGURES}
    ensemble = _evaluate(model, rows).stacks["all"]
    return DeviceModel(name=name, rows=len(rows), ensemble=ensemble, **figures)


def _rows(sources: Sources, task: str) -> list[Rated]:
    if task == "imdb":
        return sources.polar("imdb/train") + sources.polar("imdb/test")
    rows = sources.polar("weibo_senti_100k/partial")
    if task == "weibo":
        return rows
    bare = [(_EMOTICON.sub("", text), rating) for text, rating in rows]
    return [row for row in bare if not is_blank(row[0])]


def _split(rows: list[Rated]) -> tuple[list[Rated], list[Rated]]:
    identities = [identity(text) for text, _ in rows]
    distinct = list(dict.fromkeys(identities))
    tested = set(random.Random(0).sample(distinct, len(distinct) // 5))
    train: list[Rated] = []
    test: list[Rated] = []
    for row, same in zip(rows, identities, strict=True):
        (test if same in tested else train).append(row)
    return train, test


def _write(rows: list[Rated], path: Path) -> None:
    lines = (orjson.dumps({"text": text, "label": int(rating)}) for text, rating in rows)
    write_atomically(path, b"\n".join(lines))


def _evaluate(model: Path, rows: list[Rated]) -> EnsembleResult:
    return _result_on(rows, EnsembleResult, "ensemble", "evaluate", "--model", model)


def _result_on(rows: list[Rated], kind: type[_Result], *command: str | Path) -> _Result:
    """Each measurement has its own process, so that its memory figure is its own."""
    with TemporaryDirectory() as scratch:
        data, result = Path(scratch, "test.jsonl"), Path(scratch, "result.json")
        _write(rows, data)
        subprocess.run([*_EDGESENT, *command, data, "--out", result], check=True)
        return from_json(kind, orjson.loads(result.read_bytes()))


def _with_one_label(rows: list[Rated]) -> list[Rated]:
    """Some posts occur once with each label, and any model gets one of the two wrong."""
    present = {(identity(text), rating) for text, rating in rows}
    return [(text, rating) for text, rating in rows if (identity(text), 1 - rating) not in present]


def _device_and_its_unseen(
    test: list[Rated], sources: Sources, task: str
) -> tuple[str, list[Rated]]:
    """`en` has read sentences of IMDB's train split, and `zh` some of the posts."""
    if task == "imdb":
        official_test = set(sources.texts("imdb/test"))
        return "en", [row for row in test if row[0] in official_test]
    read = set(map(identity, posts(sources)))
    return "zh", [row for row in test if identity(bare_post(row[0])) not in read]


if __name__ == "__main__":
    parser = parser_for("stacking", CREDITS)
    parser.add_argument("--tasks", nargs="+", choices=_TASKS, default=_TASKS)
    parser.add_argument(
        "--device-only", action="store_true", help="only compare the device's models again"
    )
    run(parser, recipe)
