"""fastText with word pairs, quantized: the fastest classifier that people use."""

from pathlib import Path
from typing import Any

import fasttext

from edgesent.examples import Examples
from edgesent.labels import SENTIMENTS, class_indices, name_classes
from edgesent.tokenizer import split_words
from edgesent_bench.bundled import bundled_texts
from edgesent_bench.results.benchmark import Description
from edgesent_bench.timing.candidates import Candidate, Predictor

_PREFIX = "__label__"
_KEPT_FEATURES = 30_000


def train(examples: Examples, folder: Path, epochs: int = 5) -> tuple[Any, tuple[str, ...]]:
    classes, source = name_classes(examples.labels), folder / "rows.txt"
    rows = zip(class_indices(examples.labels, classes), examples.texts, strict=True)
    source.write_text("".join(f"{_PREFIX}{at} {_words(text)}\n" for at, text in rows), "utf-8")
    options = {"dim": 32, "wordNgrams": 2, "bucket": 500_000, "thread": 1, "verbose": 0}
    return fasttext.train_supervised(str(source), epoch=epochs, lr=0.5, **options), classes


def make(training: Examples, folder: Path) -> Candidate:
    """With no rows to learn from, it learns arbitrary labels, and only its speed counts."""
    texts = bundled_texts("en").texts
    arbitrary = Examples(texts, [SENTIMENTS[at % 2] for at in range(len(texts))])
    model, classes = train(training or arbitrary, folder)
    model.quantize(cutoff=_KEPT_FEATURES)
    model.save_model(str(path := folder / "model.ftz"))
    description = Description(name="fastText", route="fasttext", bytes=path.stat().st_size)
    return Candidate(description, path, classes if training else ())


def load(peer: Candidate) -> Predictor:
    model = fasttext.load_model(str(peer.path))

    def scores(text: str) -> list[float]:
        by_label = dict(zip(*model.predict(_words(text), k=-1), strict=True))
        return [float(by_label.get(f"{_PREFIX}{at}", 0)) for at in range(len(peer.labels))]

    return Predictor(
        lambda text: answer(model, text),
        scores,
        _words,
        lambda texts: model.predict(list(map(_words, texts))),
    )


def answer(model: Any, text: str) -> int:
    return int(model.predict(_words(text))[0][0].removeprefix(_PREFIX))


def _words(text: str) -> str:
    return " ".join(split_words(text))
