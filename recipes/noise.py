"""Rated rows retyped as people type them. No teacher is needed, since the rating follows."""

import random
import re
from collections.abc import Sequence
from string import ascii_lowercase

from recipes.sources import NEUTRAL, Rated, written

_LONG_WORD = re.compile(r"[a-z]{5,}")


class NoiseAugmenter:
    def __init__(self, rows: Sequence[Rated]) -> None:
        self._random, self._rows = random.Random(0), rows
        self._emoji = written("emoji")
        self._rows_rated, self._emoji_rated = _by_rating(rows), _by_rating(self._emoji)

    def emoji_alone(self) -> Rated:
        first, rating = self._random.choice(self._emoji)
        others = [first, self._random.choice(self._emoji_rated[rating])]
        return first + "".join(self._random.choices(others, k=self._random.randint(0, 2))), rating

    def with_emoji(self) -> Rated:
        """An emoji decides a plain fact, and otherwise agrees with the text or says nothing."""
        emoji, mood = self._random.choice(self._emoji)
        rating = self._random.choice([0.0, 1.0] if mood == NEUTRAL else [mood])
        if self._random.random() < 0.5:
            return f"{self._text(NEUTRAL)} {emoji}", NEUTRAL + 0.8 * (mood - NEUTRAL)
        return f"{self._text(rating)} {emoji}", rating

    def with_address(self) -> Rated:
        text, rating = self._random.choice(self._rows)
        address = self._random.choice(("http", "http", "@user"))
        return self._random.choice((f"{text} {address}", f"{address} {text}")), rating

    def with_typo(self) -> Rated:
        text, rating = self._random.choice(self._rows)
        text = text.lower().replace("'", "")
        if words := list(_LONG_WORD.finditer(text)):
            start, end = self._random.choice(words).span()
            at = self._random.randrange(start + 1, end - 1)
            a, b, stray = text[at], text[at + 1], self._random.choice("aeiou" * 4 + ascii_lowercase)
            slip = self._random.choice((a, b, b + a, a + a + b, stray + b))
            text = text[:at] + slip + text[at + 2 :]
        return text, rating

    def paragraph(self, full_stop: str) -> Rated:
        """Mostly one opinion, among plain facts and at most one aside against it."""
        rating = self._random.choice((0.0, 1.0))
        opinions = self._random.randint(1, 6)
        asides = self._random.randint(0, 1) if opinions > 2 else 0
        ratings = (
            [rating] * opinions + [NEUTRAL] * self._random.randint(1, 5) + [1 - rating] * asides
        )
        self._random.shuffle(ratings)
        return "".join(self._text(r).rstrip(".!。") + full_stop for r in ratings), rating

    def buried(self, min_words: int = 40) -> Rated:
        """One opinion at an end of a long run of facts. Without these, an LSTM's state drifts."""
        size = round(min_words * 10 ** self._random.random())
        facts = " ".join(self._text(NEUTRAL) for _ in range(size)).split()
        filler = " ".join((facts[: self._random.choice((1, 1, 3, 8, size))] * size)[:size])
        rating = self._random.choice((0.0, 1.0))
        opinion = f"{self._text(rating)} {self._text(rating)}"
        return self._random.choice((f"{filler}. {opinion}",) * 2 + (f"{opinion} {filler}",)), rating

    def _text(self, rating: float) -> str:
        return self._random.choice(self._rows_rated[rating])


def _by_rating(rows: Sequence[Rated]) -> dict[float, list[str]]:
    return {rating: [text for text, r in rows if r == rating] for rating in (0.0, NEUTRAL, 1.0)}
