"""Models for several languages, and the choice among them for each text."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from edgesent import modelfile
from edgesent.language_tags import check_language
from edgesent.languages import MAX_CHARACTERS, Identifier
from edgesent.model import Model
from edgesent.modelfile import ModelFile
from edgesent.prediction import Part, Prediction
from edgesent.scorer import Scorer
from edgesent.tokenizer import Tokenizer, Tokens, split_words

# How far a language may trail the likeliest, in nats, and still be possible, or be a close call.
_POSSIBLE, _CLOSE = 3.0, 0.75

_Name = str | os.PathLike[str]
_Encoded = tuple[Scorer, list[Tokens]]


class Classifier(Model):
    """Threads may share one; their calls take turns. With one language, it gets every text."""

    def __init__(self, *models: ModelFile | Scorer) -> None:
        """A later model replaces an earlier one, for the languages that they share."""
        scorers = [view for model in models for view in _by_language(model)]
        self._scorers = {scorer.language: scorer for scorer in scorers if scorer.language}
        self._first = next(iter(self._scorers.values()))
        self._guessers = {s.model_id: s.for_language(None) for s in self._scorers.values()}
        self.languages = tuple(self._scorers)
        self.models = {language: scorer.model_id for language, scorer in self._scorers.items()}
        self.model_id = ",".join(self._guessers)
        self.labels = tuple({label: 0 for s in self._scorers.values() for label in s.labels})
        self._identifier = Identifier(self.languages) if len(self.languages) > 1 else None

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

    @property
    def file(self) -> ModelFile:
        """That of the first language."""
        return self._first.file

    @property
    def tokenizer(self) -> Tokenizer:
        return self._first.tokenizer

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
            return self._first, self._first.encode(text)
        words = split_words(text[:MAX_CHARACTERS])
        (gap, language), *rivals = self._identifier.rank(words)
        scorer = self._guessers[self.models[language]] if gap else self._scorers[language]
        if gap or rivals[0][0] > _POSSIBLE:
            return scorer, scorer.encode(text, words)
        return self._choose(text, words, [(gap, language), *rivals])

    def _choose(self, text: str, words: list[str], ranking: list[tuple[float, str]]) -> _Encoded:
        """The likeliest model that can read it, with doubt if a close rival reads it otherwise."""
        readings: dict[str, tuple[float, Scorer, list[Tokens]]] = {}
        for gap, language in ranking:
            scorer = self._scorers[language]
            if gap <= _POSSIBLE and scorer.model_id not in readings:
                readings[scorer.model_id] = gap, scorer, scorer.encode(text, words)
        readable = [each for each in readings.values() if any(t.readable for t in each[2])]
        (lead, scorer, encoded), *rivals = readable or list(readings.values())[:1]
        close = [
            (s, e) for gap, s, e in rivals if gap - lead <= _CLOSE and s.labels == scorer.labels
        ]
        if close:
            own, *others = self._predict([(scorer, encoded), *close])
            if any(other.label != own.label and not other.uncertain for other in others):
                encoded = [Tokens(tokens.ids, readable=False) for tokens in encoded]
        return scorer, encoded

    def _predict(self, encoded: list[_Encoded]) -> Iterator[Prediction]:
        groups: dict[Scorer, list[list[Tokens]]] = defaultdict(list)
        for scorer, text in encoded:
            groups[scorer].append(text)
        answers = {scorer: scorer._predict(texts) for scorer, texts in groups.items()}
        return (next(answers[scorer]) for scorer, _ in encoded)


def _by_language(model: ModelFile | Scorer) -> list[Scorer]:
    if isinstance(model, Scorer):
        return [model]
    return list(map(Scorer(model).for_language, model.metadata.languages))
