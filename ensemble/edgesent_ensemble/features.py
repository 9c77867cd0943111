"""What the members read: words, n-grams and Doc2vec vectors. None of it depends on a label.

Doc2vec is PV-DM with concatenation (Le and Mikolov, 2014).
"""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from gensim.models.doc2vec_inner import train_document_dm_concat
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from edgesent.tokenizer import RESERVED_PIECES
from edgesent_ensemble.text import Document
from edgesent_ensemble.vocabulary import NgramVocabulary, Vocabulary, pack_words, unpack_words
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
    ngrams: csr_matrix

    def select(self, rows: Sequence[int]) -> "Inputs":
        texts, ids = [self.texts[at] for at in rows], [self.ids[at] for at in rows]
        return Inputs(texts, ids, self.vectors[list(rows)], self.ngrams[rows])


def initial_embedding(vectors: Floats) -> Floats:
    """Centred vectors of equal norm, with a row for each id of a `Vocabulary`."""
    table = vectors - vectors.mean(axis=0)
    table /= np.linalg.norm(table, axis=1, keepdims=True) / np.sqrt(DIMENSIONS) + 1e-9
    return np.pad(table, [(len(RESERVED_PIECES), 0), (0, 0)])


class Features:
    """Made from plain arrays, since gensim's own files are pickles."""

    def __init__(self, arrays: Arrays, ngrams: Sequence[str]) -> None:
        self._ngrams = NgramVocabulary(ngrams)
        self.words = words = unpack_words(arrays["words"])
        self.vocabulary = Vocabulary(words)
        self._generator_lock = threading.Lock()
        self._model = model = Doc2Vec(min_count=1, sorted_vocab=0, **_SHAPE)
        model.raw_vocab = dict(zip(words, arrays["counts"].tolist(), strict=True))
        model.prepare_vocab()
        model.prepare_weights()
        model.wv.vectors = _in_place_of(model.wv.vectors, arrays["vectors"])
        model.syn1neg = _in_place_of(model.syn1neg, arrays["outputs"])
        self.word_vectors = initial_embedding(arrays["vectors"][:-1])

    def inputs(self, documents: Sequence[Document]) -> Inputs:
        texts = [document.text for document in documents]
        ids = self.vocabulary.encode(document.words for document in documents)
        with self._generator_lock:
            vectors = np.vstack([self._infer(document.words) for document in documents])
        return Inputs(texts, ids, vectors, self._ngrams.encode(texts))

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


def _in_place_of(own: Floats, stored: Floats) -> Floats:
    """Not a copy, which would take 100 MB. gensim's C code checks neither shape nor type."""
    return np.ascontiguousarray(stored, own.dtype).reshape(own.shape)


def fit_doc2vec(texts: Sequence[Sequence[str]], seed: int) -> Arrays:
    """Every word of `texts` may be stored, so pass them through `only_allowed` first."""
    model = Doc2Vec(
        [TaggedDocument(words, [at]) for at, words in enumerate(texts)],
        min_count=1,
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
