"""Templates filled with many words, so that negation is learned as a rule and not word by word."""

import random
import re
from collections import defaultdict

from recipes.dictionary import lexicon
from recipes.sources import Labelled, written_groups, written_kinds, written_rows

_SLOT = re.compile(r"\{(\w+)\}")
_ENDINGS = ("", "", "", ".", "!")


def templated_rows(code: str, count: int) -> list[Labelled]:
    chooser, words = random.Random(0), _slot_words(code)

    def filled(template: str) -> str:
        return _SLOT.sub(lambda slot: chooser.choice(words[slot[1]]), template)

    templates = chooser.choices(written_rows(f"{code}_templates"), k=count)
    return [(filled(template) + chooser.choice(_ENDINGS), label) for template, label in templates]


def _slot_words(code: str) -> dict[str, list[str]]:
    """The language's own list, or else the English one through its lexicon."""
    if "slots" in written_kinds(code):
        return written_groups(f"{code}_slots")
    words, slots = defaultdict(list), dict(written_rows("en_slots"))
    for word, english in lexicon(code):
        if english in slots:
            words[slots[english]].append(word)
    return words
