"""Models for several languages, and the choice among them for each text."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from edgesent import modelfile
from edgesent.first_language import FirstLanguageTest
from edgesent.language_tags import check_language
from edgesent.languages import MAX_CHARACTERS, UNITS_PER_NAT, Candidate, Identifier
from edgesent.model import Model
from edgesent.modelfile import ModelFile
from edgesent.prediction import Part, Prediction
from edgesent.scorer import Passage, Scorer
from edgesent.tokenizer import split_words

# How far a rival may trail and still cause doubt. The first language leads by its prior alone.
_CLOSE, _CLOSE_TO_FIRST = UNITS_PER_NAT, 2 * UNITS_PER_NAT

_Name = str | os.PathLike[str]
_Encoded = tuple[Scorer, list[Passage]]


class _Reading(NamedTuple):
    gap: int
    scorer: Scorer
    passages: list[Passage]

    def disputes(self, other: "_Reading") -> bool:
        """Whether it is sure of another label. A model of other labels answers another question."""
        if self.scorer.labels != other.scorer.labels:
            return False
        own = self.scorer._predict_one(self.passages)
        return not own.uncertain and own.label != other.scorer._predict_one(other.passages).label


class Classifier(Model):
    """Threads may share one; their calls take turns. With one language, it gets every text."""

    def __init__(self, *models: ModelFile | Scorer) -> None:
        """A later model replaces an earlier one, for the languages that they share."""
        scorers = [view for model in models for view in _by_language(model)]
        self._scorers = {scorer.language: scorer for scorer in scorers if scorer.language}
        self._first = next(iter(self._scorers.values()))
        self.file, self.tokenizer = self._first.file, self._first.tokenizer
        self._guessers = {s.model_id: s.for_language(None) for s in self._scorers.values()}
        self.languages = tuple(self._scorers)
        self.models = {language: scorer.model_id for language, scorer in self._scorers.items()}
        self.model_id = ",".join(self._guessers)
        self.labels = tuple({label: 0 for s in self._scorers.values() for label in s.labels})
        self._identifier = Identifier(self.languages) if len(self.languages) > 1 else None
        if self._identifier:
            self._first_language = FirstLanguageTest(self._identifier, self.tokenizer.vocabulary)

    @classmethod
    def load(cls, *models: _Name | Sequence[_Name]) -> "Classifier":
        """Paths, shipped models or their languages. "auto", the default, adds all the others."""
        lists = ([each] if isinstance(each, str | os.PathLike) else each for each in models)
        names = list(chain.from_iterable(lists)) or [modelfile.AUTO]
        scorers: dict[str, Scorer] = {}
        views = []
        for language, file in modelfile.read_by_language(names).items():
            if file.sha256 not in scorers:
                scorers[file.sha256] = Scorer(file)
            views.append(scorers[file.sha256].for_language(language))
        return cls(*views)

    def overridden_by(self, *others: "Classifier") -> "Classifier":
        """The others' models for their languages, and its own for the rest. Nothing is loaded."""
        return Classifier(*(s for each in (self, *others) for s in each._scorers.values()))

    def for_language(self, language: str | None) -> Model:
        if (code := check_language(language)) is None:
            return self
        return self._scorers.get(code) or self._guessers[self._first.model_id]

    def parts(
        self, text: str, prediction: Prediction | None = None, language: str | None = None
    ) -> list[Part]:
        whole = prediction or self.predict(text, language)
        scorer = self._scorers[whole.language] if whole.language else self._guessers[whole.model]
        return scorer.parts(text, whole)

    def __reduce__(self) -> tuple[Any, ...]:
        return Classifier, tuple(self._scorers.values())

    def _encode(self, text: str) -> _Encoded:
        if self._identifier is None:
            return self._first, self._first._encode(text)
        words = split_words(start := text[:MAX_CHARACTERS])
        if self._first_language.passes(words, found := self.tokenizer.look_up(words)):
            return self._first, self._first._encode(text, words, found)
        candidates = self._identifier.candidates(start, words)
        gap, language = candidates[0]
        scorer = self._scorers[language]
        if gap:  # a language that is not loaded is likelier
            return self._guessers[scorer.model_id], scorer._encode(text, words)
        for other in self._identifier.intruders(words, language):
            if self.models.get(other) != scorer.model_id:  # it would miss that sentence
                return scorer, _doubted(scorer._encode(text, words))
        if len(candidates) > 1:
            return self._choose(text, words, candidates)
        return scorer, scorer._encode(text, words)

    def _choose(self, text: str, words: list[str], candidates: list[Candidate]) -> _Encoded:
        """The likeliest model that can read the text. It doubts if a close rival disagrees."""
        readings: dict[str, _Reading] = {}
        for gap, language in candidates:
            if (scorer := self._scorers[language]).model_id not in readings:
                readings[scorer.model_id] = _Reading(gap, scorer, scorer._encode(text, words))
        readable = [each for each in readings.values() if each.passages[0][1]]
        best, *rivals = readable or [next(iter(readings.values()))]
        close = _CLOSE_TO_FIRST if best.scorer is self._first else _CLOSE
        if any(rival.gap - best.gap <= close and rival.disputes(best) for rival in rivals):
            return best.scorer, _doubted(best.passages)
        return best.scorer, best.passages

    def _predict_one(self, encoded: _Encoded) -> Prediction:
        return encoded[0]._predict_one(encoded[1])

    def _predict(self, encoded: list[_Encoded]) -> Iterator[Prediction]:
        groups: dict[Scorer, list[list[Passage]]] = defaultdict(list)
        for scorer, text in encoded:
            groups[scorer].append(text)
        answers = {scorer: scorer._predict(texts) for scorer, texts in groups.items()}
        return (next(answers[scorer]) for scorer, _ in encoded)


def _by_language(model: ModelFile | Scorer) -> list[Scorer]:
    if isinstance(model, Scorer):
        return [model]
    return list(map(Scorer(model).for_language, model.metadata.languages))


def _doubted(passages: list[Passage]) -> list[Passage]:
    return [(ids, False) for ids, _ in passages]
