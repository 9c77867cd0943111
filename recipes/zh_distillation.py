"""All that the Chinese student learns from. It is in simplified characters throughout."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from opencc import OpenCC

from edgesent.labels import FOUR_SENTIMENTS
from edgesent.tokenizer import RESERVED_PIECES, is_blank, split_words
from edgesent_train.corpus import Corpus
from edgesent_train.softlabels import read_soft_labels
from recipes.everyday import composed_rows
from recipes.feedback_data import written_feedback
from recipes.sources import Labelled, Language, emoji_words, is_long_number, split, written
from recipes.steps import as_examples, ask, joined, smoothed
from recipes.student import DistillationData
from recipes.zh_data import posts

_ENCODER = "google-bert/bert-base-chinese"
_CLAUSE = re.compile(r"[^，。！？；,!?; ]+[，。！？；,!?; ]*")
_HOTEL = re.compile("酒店|宾馆|房间|入住|前台")
_MAX_REVIEW_CHARACTERS, _MAX_RUN_CHARACTERS = 150, 30
_simplified = OpenCC("t2s").convert


def gather(chinese: Language[str], teacher: Path, work: Path) -> DistillationData:
    taught = ask("teach", teacher, lambda: teachers_texts(chinese), work / "clauses.jsonl")
    rows = [(_simplified(text), label) for text, label in _labelled_rows(chinese)]
    texts = [text for text, _ in rows] + posts(chinese.sources)
    vectors = ask("vectors", _ENCODER, lambda: texts, work / "words.vec")
    soft_labels = joined(
        *2 * [read_soft_labels([taught], FOUR_SENTIMENTS)],
        smoothed(composed_rows(chinese, "zh", 60_000)),
    )
    dev = [row for rows in chinese.dev.values() for row in split(rows, 700)[0]]
    train, dev_rows, test = map(as_examples, (rows, dev, chinese.test["shopping"]))
    corpus = Corpus("the zh recipe", FOUR_SENTIMENTS, train, dev_rows, test, soft_labels)
    return DistillationData(corpus, vectors, _ranked_pieces(texts))


def teachers_texts(chinese: Language[str]) -> list[str]:
    """Reviews and posts are labelled only as wholes, and their clauses hold the plain facts."""
    shopping, weibo = ([text for text, _ in chinese.train[name]] for name in ("shopping", "weibo"))
    runs = [
        *_clause_runs(shopping, 26_000),
        *_clause_runs(weibo, 6000),
        *_clause_runs(posts(chinese.sources), 9000),
    ]
    distinct = dict.fromkeys(map(_simplified, runs))
    return [text for text in distinct if not is_blank(text) and text not in chinese.reserved]


def traditional_forms() -> dict[str, str]:
    """Each traditional character that differs from its simplified form, with that form."""
    characters = map(chr, range(0x4E00, 0xA000))
    return {form: simple for form in characters if (simple := _simplified(form)) != form}


def _labelled_rows(chinese: Language[str]) -> list[Labelled]:
    train = chinese.train
    reviews = train["shopping"] + chinese.reserved.spare(_praise_for_hotels(train["shopping"]))
    public = [*reviews, *2 * train["weibo"], *train["m_absa"]]
    short = [row for row in public if len(row[0]) <= _MAX_REVIEW_CHARACTERS]
    return short + 3 * written_feedback(chinese)


def _praise_for_hotels(rows: Sequence[Labelled]) -> list[Labelled]:
    """Most hotel reviews left after withholding are bad, which would make "hotel" a bad word."""
    hotels = [(text, label) for text, label in rows if _HOTEL.search(text)]
    good = [_CLAUSE.findall(text) for text, label in hotels if label == "positive"]
    chooser = random.Random(0)
    return [
        ("".join(c for c in [*first, *second] if chooser.random() < 0.5) or first[0], "positive")
        for first, second in (chooser.sample(good, 2) for _ in range(len(hotels) - 2 * len(good)))
    ]


def _clause_runs(texts: Sequence[str], count: int) -> Iterator[str]:
    chooser = random.Random(0)
    for text in chooser.choices(texts, k=count):
        if clauses := _CLAUSE.findall(text):
            start = chooser.randrange(len(clauses))
            yield "".join(clauses[start : start + chooser.randint(1, 3)])[:_MAX_RUN_CHARACTERS]


def _ranked_pieces(texts: Sequence[str]) -> list[str]:
    """Pinyin slang such as "sb", but no everyday English, which must stay unreadable."""
    counts = Counter(word for text in texts for word in split_words(_simplified(text)))
    rows = written("en_reviews") + written("en_casual")
    english = {word for text, _ in rows for word in split_words(text) if word.isalpha()}
    words = [
        word
        for word, count in counts.most_common()
        if count >= (3 if len(word) == 1 else 8) and word not in english
        if not is_long_number(word)
    ]
    return list(dict.fromkeys([*RESERVED_PIECES, "http", *emoji_words(), *words]))
