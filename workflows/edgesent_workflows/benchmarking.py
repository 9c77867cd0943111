"""The whole benchmark: choose the models, texts and peers, and then measure them."""

import logging
import os
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from edgesent.classifier import Classifier
from edgesent.errors import EdgesentError
from edgesent.examples import Examples
from edgesent.modelfile import AUTO
from edgesent.prediction import Prediction
from edgesent.tables import ReadOptions
from edgesent_bench.bundled import TEXT_FILES, bundled_models, bundled_texts
from edgesent_bench.peers.preparing import REQUIREMENTS, installed_peers, prepare_peers
from edgesent_bench.results.benchmark import Benchmark
from edgesent_bench.timing.candidates import Candidate
from edgesent_bench.timing.run import OPTIONAL_PARTS, run_benchmark
from edgesent_train.sources import load_splits, rows_to_report

log = logging.getLogger(__name__)

_Path = str | os.PathLike[str]
_OPTIONAL = ("peers", *REQUIREMENTS, *OPTIONAL_PARTS)


def bench(
    *models: _Path,
    data: _Path | None = None,
    options: ReadOptions | None = None,
    rounds: int = 5,
    without: Collection[str] = (),
    peer_run: _Path | None = None,
) -> Benchmark:
    """`models` are names or paths, and by default the bundled ones. See docs/benchmark.md."""
    if rounds < 1:
        raise EdgesentError(f"rounds must be 1 or more, and is {rounds}")
    if not set(without) <= set(_OPTIONAL):
        raise EdgesentError(f"`without` takes a list of: {', '.join(_OPTIONAL)}")
    candidates = [Candidate.of_model(model) for model in models or (AUTO, *bundled_models())]
    test, training = _load(os.fspath(data), options) if data else (Examples(), Examples())
    if test and not models:
        language = _commonest_language(test.texts)
        candidates = [model for model in candidates if language in model.languages] or candidates
    with TemporaryDirectory() as scratch:
        routes = [route for route in installed_peers() if route not in without]
        if "peers" not in without and (routes or peer_run):
            candidates = _with_peers(candidates, routes, peer_run, training, Path(scratch))
        entries = [(each, test) if test else _with_texts(each) for each in candidates]
        name = Path(data).name if data else None
        result = run_benchmark(entries, name, rounds, Path(scratch), without)
    for at, candidate in enumerate(candidates):
        # A folder or a hub dataset has a test split, but a file is scored whole.
        if data and Path(data).is_file() and candidate.training_data == result.data:
            result.results[at] = replace(result.results[at], may_have_seen_data=True)
    return result


def _load(data: str, options: ReadOptions | None) -> tuple[Examples, Examples]:
    """The rows to measure on, and any others that a peer may learn from."""
    splits = load_splits(data, options or ReadOptions())
    test = rows_to_report(data, splits)
    return test, Examples() if splits.get("train", test) is test else splits["train"]


def _commonest_language(texts: list[str]) -> str | None:
    results = Classifier.load().predict_each(texts[:: len(texts) // 200 + 1])
    languages = Counter(r.language if isinstance(r, Prediction) else None for r in results)
    return languages.most_common(1)[0][0]


def _with_peers(
    models: list[Candidate], routes: list[str], run: _Path | None, training: Examples, scratch: Path
) -> list[Candidate]:
    """Peers run the weights of the first model file and of a reference, which joins the models."""
    log.info("preparing the peers: %s", ", ".join(routes) or "none, without the bench extra")
    reference = Candidate.of_model(_convert(Path(run), scratch) if run else "trapezoid")
    name = reference.description.name
    if not any(model.description.name == name for model in models):
        models = [*models, reference]
    first = next(model for model in models if not model.description.is_default)
    sources = [reference] if first.description.name == name else [first, reference]
    return models + prepare_peers(routes, sources, training, scratch)


def _convert(folder: Path, scratch: Path) -> Path:
    # A device has neither of these.
    from edgesent_convert.export import export
    from edgesent_train.run import Run

    return export(Run.open(folder), scratch / "reference.tflite", name=folder.resolve().name).path


def _with_texts(candidate: Candidate) -> tuple[Candidate, Examples]:
    """Texts in the first of its languages that has bundled ones, or else in English."""
    language = next(filter(TEXT_FILES.__contains__, candidate.languages), "en")
    description = replace(candidate.description, language=language)
    return replace(candidate, description=description), bundled_texts(language)
