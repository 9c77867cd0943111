"""All that the Chinese student learns from."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from edgesent.metrics import softmax
from edgesent.tokenizer import RESERVED_PIECES, is_blank, split_words
from edgesent_train.ngrams import Ngrams
from edgesent_train.softlabels import SoftLabels
from recipes.noise import NoiseAugmenter
from recipes.sources import NEUTRAL, Language, Rated, Sources, emoji_words, written
from recipes.steps import as_soft_labels, ask
from recipes.student import DistillationData, corpus_of

_ENCODER = "google-bert/bert-base-chinese"
_CLAUSE = re.compile(r"[^，。！？；,!?; ]+[，。！？；,!?; ]*")
# Fitted to whole reviews, the teacher is too unsure of a clause, which has few n-grams to add up.
_SHARPENING = 2
_POSTS_FOR_WORDS, _POSTS_FOR_CLAUSES = slice(None, None, 4), 10_000
_HOTEL = re.compile("酒店|宾馆|房间|入住|前台")
_EMOTICON_OR_NAME = re.compile(r"\[[^]]{1,8}\]|(?://|回复)?@[^\s:：]+[:：]?")


def gather(chinese: Language[float], work: Path) -> DistillationData:
    praise = _praise_for_hotels(chinese.train["shopping"])
    train = chinese.train | {"shopping": chinese.train["shopping"] + praise}
    texts = {subject: [text for text, _ in rows] for subject, rows in train.items()}
    posts = _posts(chinese.sources)
    everyday = [
        *texts["shopping"],
        *texts["weibo"],
        *3 * texts["written"],
        *posts[_POSTS_FOR_WORDS],
    ]
    vectors = ask("vectors", _ENCODER, lambda: everyday, work / "words.vec")
    unlabelled = {
        "shopping": [*_clause_runs(texts["shopping"], 70_000)],
        "weibo": [*_clause_runs(texts["weibo"], 90_000), *_clause_runs(posts, _POSTS_FOR_CLAUSES)],
    }
    parts = [as_soft_labels(chinese.reserved.spare(_rated_rows(chinese) + praise))]
    for subject, runs in unlabelled.items():
        runs = [t for t in dict.fromkeys(runs) if not is_blank(t) and t not in chinese.reserved]
        parts.append(_taught_by_ngrams(train[subject] + 3 * train["written"], runs))
    pieces = _ranked_pieces(everyday)
    return DistillationData(corpus_of("zh", chinese, "shopping", parts), vectors, pieces)


def posts_read(sources: Sources) -> list[str]:
    """Those that gave `zh` its vocabulary or a run of clauses."""
    posts = _posts(sources)
    return [*posts[_POSTS_FOR_WORDS], *_draw(posts, _POSTS_FOR_CLAUSES)[0]]


def bare_post(text: str) -> str:
    return _EMOTICON_OR_NAME.sub(" ", text)


def _posts(sources: Sources) -> list[str]:
    return list(map(bare_post, sources.texts("weibo_senti_100k/partial")))


def _taught_by_ngrams(rows: Sequence[Rated], texts: list[str]) -> SoftLabels:
    polar = [row for row in rows if row[1] != NEUTRAL]
    teacher = Ngrams.fit([text for text, _ in polar], np.array([rating for _, rating in polar]))
    return SoftLabels(texts, softmax(teacher.logits(texts) * [0, _SHARPENING]).astype(np.float32))


def _rated_rows(chinese: Language[float]) -> list[Rated]:
    noise = NoiseAugmenter(chinese.train["written"])
    spacing = NoiseAugmenter(
        [(" ".join(text), rating) for text, rating in chinese.train["written"]]
    )
    return [
        *8 * chinese.train["written"],
        *chinese.train["weibo"],
        *(noise.emoji_alone() for _ in range(3000)),
        *(noise.with_emoji() for _ in range(3000)),
        *(noise.with_address() for _ in range(500)),
        *(noise.paragraph("。") for _ in range(500)),
        *(spacing.buried() for _ in range(1500)),
    ]


def _praise_for_hotels(rows: Sequence[Rated]) -> list[Rated]:
    """Most hotel reviews left after withholding are bad, which would make "hotel" a bad word."""
    hotels = [(text, rating) for text, rating in rows if _HOTEL.search(text)]
    good = [_CLAUSE.findall(text) for text, rating in hotels if rating]
    chooser = random.Random(0)
    return [
        ("".join(c for c in [*first, *second] if chooser.random() < 0.5) or first[0], 1.0)
        for first, second in (chooser.sample(good, 2) for _ in range(len(hotels) - 2 * len(good)))
    ]


def _draw(texts: Sequence[str], count: int) -> tuple[list[str], random.Random]:
    chooser = random.Random(0)
    return chooser.choices(texts, k=count), chooser


def _clause_runs(texts: Sequence[str], count: int) -> Iterator[str]:
    drawn, chooser = _draw(texts, count)
    for text in drawn:
        if clauses := _CLAUSE.findall(text):
            start = chooser.randrange(len(clauses))
            yield "".join(clauses[start : start + chooser.randint(1, 4)])[:60]


def _ranked_pieces(texts: Sequence[str]) -> list[str]:
    """Pinyin slang such as "sb", but no everyday English, which must stay unreadable."""
    counts = Counter(word for text in texts for word in split_words(text))
    rows = written("en_reviews") + written("en_casual")
    english = {word for text, _ in rows for word in split_words(text) if word.isalpha()}
    words = [
        word
        for word, count in counts.most_common()
        if count >= (3 if len(word) == 1 else 8) and word not in english
    ]
    return list(dict.fromkeys([*RESERVED_PIECES, "http", *emoji_words(), *words]))
