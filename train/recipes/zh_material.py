"""All that the Chinese student learns from."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from edgesent.labels import SENTIMENTS
from edgesent.tokenizer import RESERVED_PIECES, split_words
from edgesent_train.corpus import Corpus
from recipes.sources import Language, Rated, written
from recipes.steps import as_examples, as_soft_labels, ask
from recipes.student import Material
from recipes.typing_habits import Typist

ENCODER = "google-bert/bert-base-chinese"
_CLAUSE = re.compile(r"[^，。！？；,!?; ]+[，。！？；,!?; ]*")
_EMOTICON_OR_NAME = re.compile(r"\[[^]]{1,8}\]|(?://|回复)?@[^\s:：]+[:：]?")


def clause_runs(texts: Sequence[str], count: int) -> Iterator[str]:
    chooser = random.Random(0)
    for text in chooser.choices(texts, k=count):
        if clauses := _CLAUSE.findall(text):
            start = chooser.randrange(len(clauses))
            yield "".join(clauses[start : start + chooser.randint(1, 4)])[:60]


def ranked_pieces(texts: Sequence[str]) -> list[str]:
    """No Latin words, so that English is unreadable to this model, and so `uncertain`."""
    counts = Counter(word for text in texts for word in split_words(text))
    emoji = [word for text, _ in written("emoji") for word in split_words(text)]
    signs = [word for word, n in counts.most_common() if n > 2 and _is_sign(word)]
    return list(dict.fromkeys([*RESERVED_PIECES, "http", *emoji, *signs]))


def _is_sign(word: str) -> bool:
    return word.isdecimal() if len(word) > 1 else not word.islower()
