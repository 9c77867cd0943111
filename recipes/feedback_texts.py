"""The texts that the four-label teacher scores. It reads slowly, so each kind has a quota."""

import random
from collections.abc import Iterable

from edgesent_train.corpus import identity
from recipes import en_texts
from recipes.augment import Augmenter
from recipes.feedback_data import as_typed, written_feedback
from recipes.sources import Language, split

_MAX_CHARACTERS = 170


def _texts(english: Language[str], *subjects: str) -> list[str]:
    return [text for subject in subjects for text, _ in english.train[subject]]


def _some(texts: Iterable[str], count: int) -> list[str]:
    return split([text for text in texts if len(text) <= _MAX_CHARACTERS], count)[0]


def _reviews(english: Language[str]) -> list[str]:
    """With the rows that have no label, which hold most of the plain facts."""
    texts = [*english.sources.texts("oats/train"), *english.sources.texts("m_absa/en/train")]
    return [*map(as_typed, texts), *en_texts.sentences(_texts(english, "electronics"))]


def everyday_texts(english: Language[str]) -> list[str]:
    """A sample of the language, for the vocabulary, in which feedback counts most."""
    feedback = [text for text, _ in written_feedback(english)]
    others = _texts(english, "tweets", "films") + english.sources.texts("goemotions/train")
    return 4 * (feedback + _texts(english, "services")) + _reviews(english) + others


def feedback(english: Language[str], words: list[str], augmenter: Augmenter) -> list[str]:
    written = [text for text, _ in written_feedback(english)]
    hard = _texts(english, "services", "hard", "restaurants", "laptops")
    questions = _some(english.sources.texts("clinc150/all"), 3000)
    varied = [*augmenter.vary(written, 30_000), *augmenter.vary(hard, 12_000)]
    return _distinct(english, [*words, *questions, *varied])


def reviews(english: Language[str]) -> list[str]:
    restaurants = _some(_texts(english, "mams"), 1500)
    films = _some(_texts(english, "films"), 4000) + _some(en_texts.film_opinions(english), 8000)
    return _distinct(english, [*_some(_reviews(english), 27_000), *restaurants, *films])


def comments(english: Language[str]) -> list[str]:
    texts = [text.replace("[NAME]", "@user") for text in english.sources.texts("goemotions/train")]
    return _distinct(english, _some(texts, 30_000))


def tweets(english: Language[str]) -> list[str]:
    """Most are neutral ones, whose labels are the least sure."""
    rows = english.train["tweets"]
    neutral = _some((text for text, label in rows if label == "neutral"), 11_000)
    polar = _some((text for text, label in rows if label != "neutral"), 8000)
    return _distinct(english, neutral + polar)


def _distinct(english: Language[str], texts: Iterable[str]) -> list[str]:
    distinct = {identity(text): text for text in texts if text not in english.reserved}
    distinct.pop("", None)
    return random.Random(0).sample(list(distinct.values()), len(distinct))
