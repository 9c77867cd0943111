"""The English recipe's first stage: a two-label model, which learns the polarity of words."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from edgesent.labels import SENTIMENTS
from edgesent.tokenizer import split_words
from edgesent_train.settings import Shape
from edgesent_train.softlabels import SoftLabels, read_soft_labels
from edgesent_train.vectors import commonest_words
from edgesent_train.vocabulary import learn_vocabulary
from recipes import en_texts
from recipes.augment import Augmenter
from recipes.noise import NoiseAugmenter
from recipes.sources import NEUTRAL, Language, Rated, emoji_words
from recipes.steps import as_soft_labels, ask
from recipes.student import STUDENT, DistillationData, build, corpus_of

SHAPE = Shape(n=48, k=17, depth=2, embedding=40, vocabulary=19_000, window=3, stride=3)
_TRAINING = replace(STUDENT, epochs=5, learning_rate=0.008)
_ENCODER = "FacebookAI/roberta-base"
_SPELLING_PIECES = 2000


def polarity_models(english: Language[float], work: Path) -> dict[str, Path]:
    """By architecture."""
    models = {arch: work / f"{arch}.tflite" for arch in ("trapezoid", "normal")}
    if not all(map(Path.exists, models.values())):
        data = gather(english, work)
        for arch, model in models.items():
            build(data, replace(SHAPE, arch=arch).applied_to(_TRAINING), model)
    return models


def gather(english: Language[float], work: Path, in_full: bool = True) -> DistillationData:
    """Unless `in_full`, it leaves out the rare words' sentences and the slow, long rows."""
    teacher = work / "teacher"
    if not (teacher / "model.safetensors").exists():
        from recipes.tuning import tune

        tune(_ENCODER, as_soft_labels(_teachers_rows(english)), SENTIMENTS, teacher, 4e-5)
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
    return DistillationData(corpus, vectors, _ranked_pieces(everyday, taught))


def _teachers_rows(english: Language[float]) -> list[Rated]:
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


def _rated_rows(english: Language[float], long_rows: int) -> list[Rated]:
    """Besides one copy of each polar row: neutral rows, more copies of feedback, and noise."""
    train = english.train
    feedback = [*train["restaurants"], *train["laptops"], *train["written"]]
    tweets = {r: [row for row in train["tweets"] if row[1] == r] for r in (0, NEUTRAL)}
    noise = NoiseAugmenter(feedback)
    return [
        *2 * feedback,
        *train["written"],
        *train["services"],
        *2 * train["films"],
        *tweets[0],  # there are far fewer than of the positive ones
        *tweets[NEUTRAL][:6000],
        *(noise.emoji_alone() for _ in range(4000)),
        *(noise.with_emoji() for _ in range(6000)),
        *(noise.with_address() for _ in range(2000)),
        *(noise.with_typo() for _ in range(12_000)),
        *(noise.paragraph(". ") for _ in range(2000)),
        *(noise.buried() for _ in range(long_rows)),
    ]


def _ranked_pieces(texts: list[str], taught: SoftLabels) -> list[str]:
    """Subword pieces, emoji, then whole words by their frequency and strength of sentiment."""
    counts = Counter(word for text in texts for word in split_words(text) if word.isascii())
    leaning = dict(zip(taught.texts, np.abs(2 * taught.scores[:, 1] - 1).tolist(), strict=True))
    words = sorted(counts, key=lambda word: -counts[word] * (0.1 + leaning.get(word, 0) ** 2))
    spelling = learn_vocabulary(texts, _SPELLING_PIECES)
    return list(dict.fromkeys([*spelling, *emoji_words(), *words]))
