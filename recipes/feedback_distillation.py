"""All that a four-label student learns from. Making it is the slow part of the recipe."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from edgesent import modelfile
from edgesent.classifier import Classifier
from edgesent.labels import FOUR_SENTIMENTS
from edgesent.metrics import softmax
from edgesent.prediction import score_rows
from edgesent.tokenizer import Tokenizer, split_words
from edgesent_convert.unpacking import weights_of
from edgesent_train.corpus import Corpus
from edgesent_train.initialization import Initialization
from edgesent_train.softlabels import SoftLabels, read_soft_labels
from edgesent_train.vectors import read_vectors
from edgesent_train.weights import Weights
from recipes import en_texts, feedback_texts
from recipes.augment import Augmenter
from recipes.composition import Composer
from recipes.feedback_data import written_feedback
from recipes.noise import NoiseAugmenter
from recipes.short_answers import short_answers
from recipes.sources import Labelled, Language, is_long_number, labelled, rated, split
from recipes.steps import as_examples, ask, joined, smoothed
from recipes.student import DistillationData

# Their neutral and mixed texts are in their natural shares, as calibration needs.
_DEV_SUBJECTS = ("tweets", "services", "restaurants", "laptops", "m_absa", "everyday")
_REHEARSED_TEXTS = 120_000
_FILM_SENTENCES = 130_000
_CONTRASTS = {"but", "though", "although", "however", "yet", "while", "despite"}


def gather(
    english: Language[str], teacher: Path, parent: Path, vocabulary_size: int, work: Path
) -> DistillationData:
    """`parent` is the polarity model, whose vocabulary this one extends."""
    pieces, words = _vocabulary(english, parent, vocabulary_size)
    vectors = ask("vectors", teacher, lambda: words, work / "words.vec")
    sources: dict[str, Callable[[], list[str]]] = {
        "feedback": lambda: feedback_texts.feedback(english, words, Augmenter(words, vectors)),
        "reviews": partial(feedback_texts.reviews, english),
        "tweets": partial(feedback_texts.tweets, english),
        "comments": partial(feedback_texts.comments, english),
    }
    files = [ask("teach", teacher, texts, work / f"{n}.jsonl") for n, texts in sources.items()]
    reviews = read_soft_labels([work / "reviews.jsonl"], FOUR_SENTIMENTS)
    soft_labels = joined(
        read_soft_labels(files, FOUR_SENTIMENTS),
        reviews,  # twice: real sentences with soft labels are the scarcest kind
        smoothed(english.reserved.spare(_composed_rows(english, reviews))),
        _film_sentences(english, parent),
    )
    dev = [row for subject in _DEV_SUBJECTS for row in english.dev[subject]]
    train, dev_rows, test = map(
        as_examples, (_labelled_rows(english), dev, english.test["everyday"])
    )
    corpus = Corpus("the en recipe", FOUR_SENTIMENTS, train, dev_rows, test, soft_labels)
    return DistillationData(corpus, vectors, pieces)


def final_data(
    english: Language[str], data: DistillationData, weights: Weights
) -> DistillationData:
    """Short answers, among rows that the network itself scores, so that little else changes."""
    from edgesent_train.network import Network

    texts = split(data.corpus.train.texts + data.corpus.taught.texts, _REHEARSED_TEXTS)[0]
    encode = Tokenizer(data.pieces).encode
    logits = Network.from_weights(weights).logits([encode(text).ids for text in texts])
    rows = short_answers(7000, written_feedback(english)) + 4 * english.train["written short"]
    train, own = as_examples(english.reserved.spare(rows)), softmax(logits).astype(np.float32)
    return replace(data, corpus=replace(data.corpus, train=train, taught=SoftLabels(texts, own)))


def start_from(parent: Path, data: DistillationData) -> Initialization:
    """The polarity model's weights, with rows for the new words and outputs for the new labels."""
    file = modelfile.read(parent)
    weights = weights_of(file)
    row_of = {piece: row for row, piece in enumerate(file.metadata.tokenizer["pieces"])}
    is_old = np.array([piece in row_of for piece in data.pieces])
    old = weights.embedding[[row_of[piece] for piece in data.pieces if piece in row_of]]
    # A linear map from the teacher's vectors to the old rows places the new words.
    vectors = read_vectors(data.vectors, data.pieces)
    embedding = vectors @ np.linalg.lstsq(vectors[is_old], old)[0]
    embedding[is_old] = old
    polarity = np.array([-0.5, 0, 0.5, 0], np.float32)
    kernel, bias = weights.head_kernel * polarity, weights.head_bias * polarity
    weights = replace(weights, embedding=embedding, head_kernel=kernel, head_bias=bias)
    return Initialization("the polarity model", data.pieces, data.vectors, weights)


def _vocabulary(english: Language[str], parent: Path, size: int) -> tuple[list[str], list[str]]:
    """The pieces, and the whole words among them with the commonest first."""
    counts = Counter(
        w for text in feedback_texts.everyday_texts(english) for w in split_words(text)
    )
    old = modelfile.read(parent).metadata.tokenizer["pieces"]
    candidates = dict.fromkeys([*old, *(word for word, _ in counts.most_common())])
    pieces = [piece for piece in candidates if not is_long_number(piece)][:size]
    words = [piece for piece in pieces if split_words(piece) == [piece]]
    return pieces, sorted(words, key=lambda word: -counts[word])


def _labelled_rows(english: Language[str]) -> list[Labelled]:
    train = english.train

    def of(subject: str, label: str, count: int | None = None) -> list[Labelled]:
        return [row for row in train[subject] if row[1] == label][:count]

    aspects = [row for subject in ("mams", "m_absa", "oats") for row in train[subject]]
    return [
        *2 * written_feedback(english),
        *2 * (train["written short"] + train["written passages"]),
        *2 * of("tweets", "negative"),
        *of("tweets", "neutral", 19_000),
        *of("tweets", "positive", 12_000),
        *train["services"],
        *train["hard"],
        *train["restaurants"],
        *train["laptops"],
        *2 * [row for row in aspects if row[1] == "mixed"],
        *[row for row in aspects if row[1] == "negative"],
        *split([row for row in aspects if row[1] == "positive"], 6000)[0],
        *2 * train["films"],
        *train["phrases"],
    ]


def _composed_rows(english: Language[str], reviews: SoftLabels) -> list[Labelled]:
    feedback = written_feedback(english)
    plain = [
        (text, FOUR_SENTIMENTS[scores.argmax()])
        for text, scores in zip(reviews.texts, reviews.scores, strict=True)
        if scores.max() > 0.9 and len(text) < 100
    ]
    composer, review_composer = Composer(feedback), Composer(plain + english.train["restaurants"])
    noise = NoiseAugmenter(rated(feedback))
    noisy = [
        *(noise.emoji_alone() for _ in range(3000)),
        *(noise.with_emoji() for _ in range(5000)),
        *(noise.with_address() for _ in range(4000)),
        *(noise.with_typo() for _ in range(9000)),
        *(noise.buried(8) for _ in range(1500)),
    ]
    return [
        *labelled(noisy),
        *(composer.polite() for _ in range(16_000)),
        *(composer.courtesy_alone() for _ in range(2500)),
        *(composer.joined() for _ in range(16_000)),
        *(composer.passage() for _ in range(7000)),
        *(review_composer.passage() for _ in range(3000)),
        *(composer.repunctuated() for _ in range(8000)),
        *(composer.gibberish() for _ in range(1500)),
        *(review_composer.joined() for _ in range(14_000)),
        *(review_composer.polite() for _ in range(3000)),
    ]


def _film_sentences(english: Language[str], parent: Path) -> SoftLabels:
    """Rehearsal: the polarity model scores these, so that the student keeps what it knew."""
    texts = en_texts.film_sentences(english)[:_FILM_SENTENCES]
    negative, positive = score_rows(Classifier.load(parent).predict_many(texts)).T
    # An even score means a plain fact or, where the sentence has a contrast, a mixed opinion.
    evenness = 1 - abs(positive - negative)
    has_contrast = np.array([not _CONTRASTS.isdisjoint(split_words(text)) for text in texts])
    neutral, mixed = 0.5 * evenness * ~has_contrast, (0.2 + 0.4 * evenness) * has_contrast
    polar = 1 - neutral - mixed
    scores = [negative * polar, neutral, positive * polar, mixed]
    return SoftLabels(texts, np.stack(scores, axis=1, dtype=np.float32))
