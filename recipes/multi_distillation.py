"""All that the student of several languages learns from, and the weights that it starts with."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import wordfreq

from edgesent.labels import FOUR_SENTIMENTS
from edgesent.tokenizer import split_words
from edgesent_train.corpus import Corpus
from edgesent_train.initialization import Initialization
from edgesent_train.run import Run
from edgesent_train.softlabels import SoftLabels, read_soft_labels
from edgesent_train.vectors import read_vectors, reduce_dimensions, write_vectors
from edgesent_train.vocabulary import learn_vocabulary
from recipes import languages
from recipes.dictionary import Dictionary, lexicon
from recipes.everyday import composed_rows
from recipes.feedback_data import written_feedback
from recipes.sources import Labelled, Language, emoji_words, is_long_number, split
from recipes.steps import as_examples, ask, joined, smoothed
from recipes.student import DistillationData

Languages = Mapping[str, Language[str]]

_WORDS_OF_A_LANGUAGE, _SUBWORDS, _ENGLISH_WORDS, _BORROWED_WORDS = 13_000, 4000, 12_000, 1200
_COMPOSED_ROWS, _TRANSLATED_ROWS = 20_000, 50_000
_MIN_COVERAGE = 0.85


def gather(
    english: Language[str], others: Languages, teacher: Path, work: Path
) -> tuple[DistillationData, Initialization]:
    parent, sources = Run.find("en"), _english_rows(english)
    glosses = english_words(sources.texts, parent)
    frequencies = {code: word_frequencies(language, code) for code, language in others.items()}
    pieces = _pieces(others, frequencies.values(), glosses[:_BORROWED_WORDS])
    words = [word for word in dict.fromkeys(pieces + glosses) if split_words(word) == [word]]
    path = word_vectors(teacher, words, work / "words.vec")
    vectors = dict(zip(words, read_vectors(path, words), strict=True))
    dictionaries = {code: Dictionary(code, frequencies[code], glosses, vectors) for code in others}

    taught = ask("teach", teacher, lambda: teachers_texts(others), work / "native.jsonl")
    parts = 2 * [read_soft_labels([taught], FOUR_SENTIMENTS)]
    for number, (code, language) in enumerate(others.items()):
        parts.append(smoothed(composed_rows(language, code, _COMPOSED_ROWS)))
        parts.append(_translated(sources, dictionaries[code], number))
    train = [row for language in others.values() for row in _labelled_rows(language)]
    dev = [
        row for one in others.values() for rows in one.dev.values() for row in split(rows, 350)[0]
    ]
    test = [row for language in others.values() for row in language.test["everyday"]]
    splits = as_examples(train), as_examples(dev), as_examples(test)
    corpus = Corpus("the multi recipe", FOUR_SENTIMENTS, *splits, joined(*parts))
    data = DistillationData(corpus, path, pieces)
    return data, _start_from(parent, data, dictionaries.values())


def english_words(texts: Iterable[str], parent: Run) -> list[str]:
    """The words that `en` knows best, the commonest first."""
    counts = Counter(word for text in texts for word in split_words(text))
    known = {piece for piece in parent.tokenizer().pieces if piece.isascii() and piece.isalpha()}
    return [word for word, _ in counts.most_common() if word in known][:_ENGLISH_WORDS]


def word_frequencies(language: Language[str], code: str) -> dict[str, float]:
    """Of the words to keep. Feedback and the language at large count equally."""
    counts = Counter(word for text in _texts(language, code) for word in split_words(text))
    total = counts.total()
    mixture: dict[str, float] = {word: (count - 0.7) / total for word, count in counts.items()}
    for spelling, share in wordfreq.get_frequency_dict(code, "small").items():
        if len(words := split_words(spelling)) == 1:
            mixture[words[0]] = mixture.get(words[0], 0) + share
    opinions = {word for word, _ in lexicon(code)}
    ranked = sorted(
        mixture.keys() | opinions, key=lambda w: (w not in opinions, -mixture.get(w, 0), w)
    )
    kept = [word for word in ranked if not is_long_number(word)]
    return {word: mixture.get(word, 0) + 1e-6 for word in kept[:_WORDS_OF_A_LANGUAGE]}


def word_vectors(teacher: Path, words: Sequence[str], out: Path) -> Path:
    if not out.exists():
        from edgesent_train.encoder import Embedder

        known, views = Embedder(str(teacher)).views(words)
        write_vectors(out, known, reduce_dimensions(views))
    return out


def teachers_texts(others: Languages) -> list[str]:
    """Native text. Much of it has no label, and the rest has labels that miss calm complaints."""
    return [
        text
        for code, language in others.items()
        for text in languages.texts(language.sources, code, "train", native=True)
        if text not in language.reserved
    ]


def _texts(language: Language[str], code: str) -> list[str]:
    texts = languages.texts(language.sources, code, "train")
    spare = [text for text in texts if text not in language.reserved]
    return spare + [text for text, _ in written_feedback(language)]


def _pieces(
    others: Languages, frequencies: Iterable[Mapping[str, float]], borrowed: list[str]
) -> list[str]:
    texts = [text for code, language in others.items() for text in _texts(language, code)]
    words = [word for table in frequencies for word in table]
    return list(
        dict.fromkeys([*learn_vocabulary(texts, _SUBWORDS), *emoji_words(), *words, *borrowed])
    )


def _labelled_rows(language: Language[str]) -> list[Labelled]:
    """Translated rows count once, and native or written ones three times."""
    return [
        row
        for subject, rows in language.train.items()
        for row in (1 if subject in languages.TRANSLATED else 3) * rows
    ]


def _english_rows(english: Language[str]) -> SoftLabels:
    train = english.train
    subjects = ("tweets", "services", "restaurants", "restaurants", "mams", "oats", "films", "hard")
    return smoothed(
        [*2 * written_feedback(english), *(row for name in subjects for row in train[name])]
    )


def _translated(english: SoftLabels, dictionary: Dictionary, seed: int) -> SoftLabels:
    order = np.random.default_rng(seed).permutation(len(english)).tolist()
    covered = (row for row in order if dictionary.coverage(english.texts[row]) >= _MIN_COVERAGE)
    rows = english.select(list(islice(covered, _TRANSLATED_ROWS)))
    return SoftLabels(list(map(dictionary.translated, rows.texts)), rows.scores)


def _start_from(
    parent: Run, data: DistillationData, dictionaries: Iterable[Dictionary]
) -> Initialization:
    """The weights of `en`, where each word has the mean embedding of its English words."""
    weights = parent.weights()
    rows = dict(zip(parent.tokenizer().pieces, weights.embedding, strict=True))
    glosses: dict[str, list[str]] = {piece: [] for piece in data.pieces}
    for dictionary in dictionaries:
        for word, english in dictionary.to_english.items():
            glosses[word] += english
    blank = np.zeros_like(weights.embedding[0])
    embedding = [
        np.mean([rows[gloss] for gloss in english], axis=0) if english else rows.get(piece, blank)
        for piece, english in glosses.items()
    ]
    return Initialization(
        "en", data.pieces, data.vectors, replace(weights, embedding=np.array(embedding))
    )
