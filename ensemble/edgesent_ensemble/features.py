"""Doc2vec, as PV-DM with concatenation (Le and Mikolov, 2014). It sees no label."""

import os
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from gensim.models.doc2vec_inner import train_document_dm_concat
from numpy.typing import NDArray

from edgesent.tokenizer import RESERVED_PIECES, UNKNOWN
from edgesent_ensemble.text import Document
from edgesent_train.weights import Floats

Arrays = dict[str, NDArray[Any]]

DIMENSIONS = 120
THREADS = os.cpu_count() or 1
_SHAPE = {"vector_size": DIMENSIONS, "dm": 1, "dm_concat": 1, "window": 2}
_MAX_WORDS, _EPOCHS = 40_000, 8
_INFERENCE_RATES = np.linspace(0.1, 0.01, 6)


@dataclass(frozen=True)
class Inputs:
    """Some texts, in each form that a member may read."""

    texts: list[str]
    ids: list[list[int]]
    vectors: Floats

    def select(self, rows: Sequence[int]) -> "Inputs":
        texts, ids = [self.texts[at] for at in rows], [self.ids[at] for at in rows]
        return Inputs(texts, ids, self.vectors[list(rows)])


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self._ids = {word: at for at, word in enumerate(words, start=len(RESERVED_PIECES))}

    def __contains__(self, word: object) -> bool:
        return word in self._ids

    def encode(self, texts: Iterable[Sequence[str]]) -> list[list[int]]:
        return [[self._ids.get(word, UNKNOWN) for word in text] or [UNKNOWN] for text in texts]


def initial_embedding(vectors: Floats) -> Floats:
    """Centred vectors of equal norm, with a row for each id of a `Vocabulary`."""
    table = vectors - vectors.mean(axis=0)
    table /= np.linalg.norm(table, axis=1, keepdims=True) / np.sqrt(DIMENSIONS) + 1e-9
    return np.pad(table, [(len(RESERVED_PIECES), 0), (0, 0)])


class Features:
    """Made from plain arrays, since gensim's own files are pickles."""

    def __init__(self, arrays: Arrays) -> None:
        words = unpack_words(arrays["words"])
        self.vocabulary = Vocabulary(words)
        self._generator_lock = threading.Lock()
        self._model = model = Doc2Vec(min_count=1, sorted_vocab=0, **_SHAPE)
        model.raw_vocab = dict(zip(words, arrays["counts"].tolist(), strict=True))
        model.prepare_vocab()
        model.prepare_weights()
        rows = [model.wv.key_to_index[word] for word in (*words, "\0")]
        model.wv.vectors[rows], model.syn1neg[rows] = arrays["vectors"], arrays["outputs"]
        self.word_vectors = initial_embedding(arrays["vectors"][:-1])

    def inputs(self, documents: Sequence[Document], vectors: Floats | None = None) -> Inputs:
        ids = self.vocabulary.encode(document.words for document in documents)
        if vectors is None:
            with self._generator_lock:
                vectors = np.vstack([self._infer(document.words) for document in documents])
        return Inputs([document.text for document in documents], ids, vectors)

    def _infer(self, words: list[str]) -> Floats:
        """gensim's `infer_vector` starts from a salted hash, so it differs in each process."""
        vector = np.zeros((1, DIMENSIONS), np.float32)
        scratch = np.zeros((2, self._model.layer1_size), np.float32)  # gensim frees its own early
        self._model.random.seed(0)
        for rate in _INFERENCE_RATES:
            train_document_dm_concat(
                *(self._model, words, [0], rate, *scratch),
                learn_words=False,
                learn_hidden=False,
                doctag_vectors=vector,
                doctags_lockf=np.ones(1, np.float32),
            )
        return vector


def fit_doc2vec(documents: Sequence[Document], seed: int) -> Arrays:
    tagged = [TaggedDocument(document.words, [at]) for at, document in enumerate(documents)]
    model = Doc2Vec(
        tagged,
        min_count=2,
        max_final_vocab=_MAX_WORDS,
        epochs=_EPOCHS,
        alpha=0.05,
        seed=seed,
        workers=THREADS,
        **_SHAPE,
    )
    words = model.wv.index_to_key[:-1]  # the last is gensim's padding
    return {
        "words": pack_words(words),
        "counts": np.array([model.wv.get_vecattr(word, "count") for word in words]),
        "vectors": model.wv.vectors,
        "outputs": model.syn1neg,
    }


def pack_words(words: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def unpack_words(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode().split("\n")
