"""New labelled texts made of old ones. No teacher is needed, since the label follows."""

import random
import re
from collections.abc import Sequence
from itertools import pairwise
from string import ascii_lowercase

from edgesent.labels import FOUR_SENTIMENTS
from edgesent.tokenizer import carries_meaning, split_words
from recipes.sources import Labelled, written_phrases

_NAMES = ("Sam", "Anna", "Priya", "Tom", "Maria", "J. Smith", "Wei", "Dave", "Mrs Okafor", "Kate")
_JOINS = (". ",) * 8 + (", ", ", ", " {} ", "! ", "; ", " - ", " ", "... ")
_CONTRAST_JOINS = (" {} ", ", {} ", ", {} ", ". {} ")
_MAX_WORDS_OF_BARE_THANKS = 4
_ADDRESS = re.compile(r"^(?:@user )+")


def label_of(labels: Sequence[str]) -> str:
    """Of a text that is made of texts with these labels."""
    opinions = set(labels) - {"neutral"}
    return "mixed" if len(opinions) > 1 else next(iter(opinions), "neutral")


def _count_words(text: str) -> int:
    return sum(map(carries_meaning, split_words(text)))


class Composer:
    def __init__(self, rows: Sequence[Labelled], code: str = "en") -> None:
        self._random, self._rows = random.Random(0), rows
        self._texts = {
            name: [_ADDRESS.sub("", text) for text, label in rows if label == name]
            for name in FOUR_SENTIMENTS
        }
        phrases = written_phrases(code)
        self._openings, self._closings = phrases["opening"], phrases["closing"]
        self._and, self._contrasts = phrases["and"][0], phrases["contrast"]
        self._thanks = re.compile("|".join(phrases["thanks"]), re.IGNORECASE)
        # Before a complaint a single word reads as sarcasm, and thanks count for nothing.
        self._texts["positive"] = [
            text
            for text in self._texts["positive"]
            if _count_words(text) > 1 and not self._thanks.search(text)
        ]

    def polite(self) -> Labelled:
        """Greetings, thanks and sign-offs change no label."""
        text, label = self._random.choice(self._rows) if self._chance(0.85) else self.joined()
        openings, closings = self._random.choice(((0, 1), (0, 1), (1, 0), (1, 1), (1, 2), (2, 2)))
        text = _ADDRESS.sub("", text)
        text += "." * (text[-1].isalnum() and self._chance(0.85))
        before = self._random.sample(self._openings, openings)
        return self._signed([*before, text, *self._random.sample(self._closings, closings)]), label

    def courtesy_alone(self) -> Labelled:
        """A bare "Thanks!" is left out: as a whole comment, it is praise."""
        phrases = self._random.choice((self._openings, self._closings))
        chosen = self._random.sample(phrases, self._random.randint(1, 3))
        text = self._signed(chosen)
        if self._thanks.search(text) and _count_words(text) <= _MAX_WORDS_OF_BARE_THANKS:
            return self.courtesy_alone()
        return text, "neutral"

    def joined(self) -> Labelled:
        """Two to four texts as one. A "but" need not mean that it is mixed."""
        count = self._random.choice((2, 2, 2, 3, 3, 4))
        labels = self._random.choice(
            (
                ["negative", "positive", *self._random.choices(FOUR_SENTIMENTS[:3], k=count - 2)],
                ["negative", *self._random.choices(("negative", "neutral"), (1, 2), k=count - 1)],
                ["positive", *self._random.choices(("positive", "neutral"), k=count - 1)],
                ["neutral"] * count if self._chance(0.7) else ["negative", "positive"],
            )
        )
        self._random.shuffle(labels)
        text = self._text(labels[0], len(labels))
        for before, label in pairwise(labels):
            contrast = (
                0.45 if label_of([before, label]) == "mixed" else 0.1 * (before != "positive")
            )
            join = " " if text.endswith(("?", "？")) else self._join(self._chance(contrast))
            text = text.rstrip(".!。！") + join + self._text(label, len(labels))
        return text, label_of(labels)

    def passage(self) -> Labelled:
        """Several sentences, of which most are background, as in a long message."""
        opinions = self._random.choice(
            ([], [], ["negative"], ["positive"], ["positive"] * 3, ["positive"] * 2 + ["negative"])
        )
        labels = [*opinions, *["neutral"] * (self._random.randint(3, 5) - len(opinions))]
        self._random.shuffle(labels)
        texts = (self._random.choice(self._texts[label]) for label in labels)
        return " ".join(text + "." * text[-1].isalnum() for text in texts), label_of(labels)

    def repunctuated(self) -> Labelled:
        """So that no label can be told from how a text ends."""
        text, label = self._random.choice(self._rows)
        ends = ("", "?") if text.endswith("?") else ("", "", ".", ".", "!", "...")
        return (text.rstrip(".!?。！？") or text) + self._random.choice(ends), label

    def gibberish(self) -> Labelled:
        keys = self._random.choice((ascii_lowercase, "asdfghjkl", "qwertyuiop", "0123456789"))
        lengths = self._random.choices(range(4, 10), k=self._random.randint(1, 3))
        return " ".join("".join(self._random.choices(keys, k=k)) for k in lengths), "neutral"

    def _join(self, is_contrast: bool) -> str:
        if not is_contrast:
            return self._random.choice(_JOINS).format(self._and)
        # The commonest conjunction is listed first.
        conjunction = (
            self._contrasts[0] if self._chance(0.5) else self._random.choice(self._contrasts)
        )
        return self._random.choice(_CONTRAST_JOINS).format(conjunction)

    def _text(self, label: str, count: int) -> str:
        """The more texts are joined, the shorter each tends to be."""
        return min(self._random.choices(self._texts[label], k=max(count - 1, 2)), key=len)

    def _signed(self, phrases: Sequence[str]) -> str:
        return " ".join(phrases).replace("{name}", self._random.choice(_NAMES))

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability
