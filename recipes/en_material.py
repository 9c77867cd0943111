"""All that an English student learns from. Making it is the slow part of the recipe."""

from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from edgesent.labels import SENTIMENTS
from edgesent.tokenizer import split_words
from edgesent_train.softlabels import SoftLabels, read_soft_labels
from edgesent_train.vectors import commonest_words
from edgesent_train.vocabulary import learn_vocabulary
from recipes import en_texts
from recipes.augment import Augmenter
from recipes.sources import NEUTRAL, Language, Rated, emoji_words
from recipes.steps import as_soft_labels, ask
from recipes.student import Material, corpus_of
from recipes.typing_habits import Typist

_ENCODER = "FacebookAI/roberta-base"
_SPELLING_PIECES = 2000


def gather(english: Language, work: Path, in_full: bool = True) -> Material:
    """Unless `in_full`, it leaves out the rare words' sentences and the slow, long rows."""
    teacher = work / "teacher"
    if not (teacher / "model.safetensors").exists():
        from recipes.tuning import tune

        tune(_ENCODER, _teachers_rows(english), teacher, 4e-5, layers=range(3, 12))
    films = en_texts.film_sentences(english)
    everyday = en_texts.everyday_texts(english, films)
    words = commonest_words(everyday)
    vectors = ask("vectors", teacher, lambda: everyday, work / "words.vec")

    def varied() -> list[str]:
        return en_texts.varied_texts(english, words, Augmenter(words, vectors))

    files = [
        ask("teach", teacher, lambda: films, work / "films.jsonl"),
        ask("teach", teacher, varied, work / "varied.jsonl"),
    ]
    if in_full:
        rare = partial(en_texts.rare_word_sentences, english, films, words)
        files.append(ask("teach", teacher, rare, work / "rare.jsonl"))
    taught = read_soft_labels(files, SENTIMENTS)
    rated = as_soft_labels(english.reserved.spare(_rated_rows(english, 3000 if in_full else 0)))
    corpus = corpus_of("en", english, "films", [taught, rated])
    return Material(corpus, vectors, _ranked_pieces(everyday, taught))


def _teachers_rows(english: Language) -> list[Rated]:
    train = english.train
    tweets = {r: [row for row in train["tweets"] if row[1] == r] for r in (0, NEUTRAL, 1)}
    return [
        *train["films"],
        *train["phrases"][:8000],
        *train["restaurants"],
        *train["laptops"],
        *train["services"],
        *(row for row in train["electronics"] if len(row[0]) < 300),
        *tweets[0][:3500],
        *tweets[1][:4000],
        *tweets[NEUTRAL][:2000],
    ]


def _rated_rows(english: Language, long_rows: int) -> list[Rated]:
    """Beyond one sight of each polar row: the neutral rows, repeats of feedback, and habits."""
    train = english.train
    feedback = [*train["restaurants"], *train["laptops"], *train["written"]]
    tweets = {r: [row for row in train["tweets"] if row[1] == r] for r in (0, NEUTRAL)}
    typist = Typist(feedback)
    return [
        *2 * feedback,
        *train["written"],
        *train["services"],
        *2 * train["films"],
        *tweets[0],  # there are far fewer than of the positive ones
        *tweets[NEUTRAL][:6000],
        *(typist.emoji_alone() for _ in range(4000)),
        *(typist.with_emoji() for _ in range(6000)),
        *(typist.with_address() for _ in range(2000)),
        *(typist.with_typo() for _ in range(12_000)),
        *(typist.paragraph(". ") for _ in range(2000)),
        *(typist.buried() for _ in range(long_rows)),
    ]


def _ranked_pieces(texts: list[str], taught: SoftLabels) -> list[str]:
    """Pieces to spell with, emoji, then whole words by how common and how telling they are."""
    counts = Counter(word for text in texts for word in split_words(text) if word.isascii())
    leaning = dict(zip(taught.texts, np.abs(2 * taught.scores[:, 1] - 1).tolist(), strict=True))
    words = sorted(counts, key=lambda word: -counts[word] * (0.1 + leaning.get(word, 0) ** 2))
    spelling = learn_vocabulary([word for word in counts if counts[word] > 1], _SPELLING_PIECES)
    return list(dict.fromkeys([*spelling, *emoji_words(), *words]))
