"""What `build` works out from a file: its languages, the model to start from, and the task."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from edgesent.classifier import Classifier
from edgesent.errors import DataError
from edgesent.examples import Examples
from edgesent.label_matching import read_sentiments
from edgesent.labels import FOUR_SENTIMENTS, listed
from edgesent.parts import sentiment_columns
from edgesent.tables import ReadOptions
from edgesent_train import languages
from edgesent_train.corpus import Corpus, load_training_splits, source_name, split_corpus
from edgesent_train.corrections import are_sentiments, corpus_of_corrections, look_like_corrections
from edgesent_train.run import Run
from edgesent_train.task import own_classes, recognize_task

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    corpus: Corpus
    start: Run | None
    shipped: Classifier | None
    """The shipped model for the corpus's language."""
    notes: list[str]
    """What was done with rows in other languages."""


def prepare(
    data: str,
    options: ReadOptions,
    parent: str | None,
    from_scratch: bool,
    corrections: bool | None,
    seed: int,
) -> Job:
    splits = load_training_splits(data, options)
    counts = languages.count_languages(splits["train"].texts)
    name = languages.shipped_model_for(counts, parent)
    shipped = Classifier.load(name) if name else None
    start = None if from_scratch else _choose_start(parent, name)

    obstacle = _obstacle_to_correcting(splits, start, shipped)
    if corrections and obstacle:
        raise DataError(f"{data} cannot be learned as corrections: {obstacle}")
    if corrections is None and shipped and not obstacle:
        corrections = look_like_corrections(Path(data), splits["train"], shipped)

    are_topics = read_sentiments(splits["train"].labels) is None
    choice = languages.choose_languages(counts, name, are_topics, is_few=bool(corrections))
    splits = {split: choice.kept_rows(rows) for split, rows in splits.items()}
    _log_start(start, from_scratch, languages.listed_languages(choice.languages))

    if corrections:
        log.info("learning the rows as corrections, so the model keeps its four labels")
        corpus = corpus_of_corrections(source_name(data), splits["train"], choice.languages)
    else:
        classes = own_classes(splits["train"], shipped)
        log.info("replies will say %s", ", ".join(map(repr, classes)))
        corpus = split_corpus(data, splits, classes, seed, needs_test=True)
        task = recognize_task(corpus.train, classes, shipped)
        corpus = replace(corpus, task=task, languages=tuple(choice.languages))
    return Job(corpus, start, shipped, choice.notes)


def _choose_start(parent: str | None, shipped: str | None) -> Run | None:
    start = Run.find(parent) if parent else None
    # A run of no epochs holds a shipped network, unchanged except that it lost its sentiment head.
    return Run.find(shipped) if shipped and not (start and start.settings.epochs) else start


def _obstacle_to_correcting(
    splits: dict[str, Examples], start: Run | None, shipped: Classifier | None
) -> str | None:
    if not are_sentiments(splits["train"].labels):
        return f"its labels must be among {listed(FOUR_SENTIMENTS)}"
    if len(splits) > 1:
        return "it has splits, and corrections are one file"
    if not shipped:
        return "no shipped model reads its language"
    if not start or sentiment_columns(start.labels) is None:
        return f"the model to start from must have the labels {listed(FOUR_SENTIMENTS)}"
    return None


def _log_start(start: Run | None, is_asked: bool, codes: str) -> None:
    if start:
        log.info("adapting %s, for texts in %s", start.name, codes)
        return
    reason = "as --arch asks" if is_asked else "since no shipped model reads this language"
    log.info(
        f"training from scratch for texts in {codes}, {reason}; "
        "that takes thousands of rows to do well"
    )
