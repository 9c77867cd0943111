"""The English texts that the teacher labels."""

import math
import random
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from edgesent.tokenizer import split_words
from edgesent_train.corpus import identity
from recipes.augment import Augmenter
from recipes.sources import NEUTRAL, Language

_FILM_SENTENCES, _RARE_WORD_SENTENCES = 170_000, 50_000
_FEEDBACK = ("restaurants", "laptops", "services", "written")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z\"(])|(?:<br />|\n)+")
# A sentence about "him" or about names mostly retells the plot, and holds no opinion.
_RETELLING = re.compile(r"\b(?:[Hh]e|[Ss]he|him|her)\b|(?: [A-Z][a-z]+\b.*){3}")
_FILM = re.compile(r"\b(?:movie|film)\b")
_THINGS = (
    "place", "restaurant", "hotel", "shop", "product", "phone", "app", "service", "food", "meal",
    "device", "camera", "company", "room", "visit", "item",
)  # fmt: skip


def sentences(reviews: Iterable[str]) -> list[str]:
    parts = (part.strip() for review in reviews for part in _SENTENCE_END.split(review))
    return [part for part in dict.fromkeys(parts) if 2 <= len(part.split()) <= 28]


def film_sentences(english: Language[Any]) -> list[str]:
    """Opinions from IMDB. In some, the film becomes a thing that customers write about."""
    opinions, chooser = film_opinions(english), random.Random(0)
    texts = [
        _FILM.sub(chooser.choice(_THINGS), text) if chooser.random() < 0.3 else text
        for text in chooser.sample(opinions, min(_FILM_SENTENCES, len(opinions)))
    ]
    return [text for text in texts if text not in english.reserved]


def rare_word_sentences(english: Language[float], films: list[str], words: list[str]) -> list[str]:
    """More of IMDB: the sentences richest in those `words` that `films` seldom shows."""
    seen = Counter(word for text in films for word in split_words(text))
    known, taken = set(words), set(films)

    def novelty(text: str) -> float:
        not_names = [word for word in re.findall(r"\b[a-z]+", text) if word in known]
        return sum(1 / (10 + seen[word]) for word in not_names) / math.sqrt(len(text))

    fresh = [t for t in film_opinions(english) if t not in taken and t not in english.reserved]
    return sorted(fresh, key=novelty, reverse=True)[:_RARE_WORD_SENTENCES]


def film_opinions(english: Language[Any]) -> list[str]:
    sources = english.sources
    test = set(sources.texts("imdb/test"))
    reviews = [
        r for r in sources.texts("imdb/train") + sources.texts("imdb/unsup") if r not in test
    ]
    return [text for text in sentences(reviews) if not _RETELLING.search(text)]


def real_texts(english: Language[float]) -> dict[str, list[str]]:
    texts = {subject: [text for text, _ in rows] for subject, rows in english.train.items()}
    return texts | {"electronics": sentences(texts["electronics"])}


def everyday_texts(english: Language[float], films: list[str]) -> list[str]:
    """A sample of the language in which feedback counts for more than films do."""
    real = real_texts(english)
    feedback = [text for subject in _FEEDBACK for text in real[subject]]
    return films + real["tweets"] + 3 * real["films"] + 3 * real["electronics"] + 8 * feedback


def varied_texts(english: Language[float], words: list[str], augmenter: Augmenter) -> list[str]:
    real = real_texts(english)
    feedback = [text for subject in _FEEDBACK for text in real[subject]]
    neutral_tweets = [text for text, rating in english.train["tweets"] if rating == NEUTRAL]
    texts = [
        *words,
        *real["electronics"],
        *neutral_tweets[-5000:],
        *augmenter.vary(real["films"], 45_000),
        *augmenter.vary(2 * feedback + real["electronics"], 85_000),
        *augmenter.vary(real["tweets"], 25_000),
    ]
    distinct = {identity(text): text for text in texts if text not in english.reserved}
    distinct.pop("", None)
    return random.Random(0).sample(list(distinct.values()), len(distinct))
