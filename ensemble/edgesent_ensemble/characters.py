"""A character-level BiLSTM for Chinese, which word segmentation errors cannot affect."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from gensim.models import Word2Vec

from edgesent_ensemble.features import DIMENSIONS, THREADS, Arrays, initial_embedding
from edgesent_ensemble.inference import TrainedNetwork
from edgesent_ensemble.member import Member, Scorer, TrainSet
from edgesent_ensemble.text import head_and_tail
from edgesent_ensemble.vocabulary import Vocabulary, only_allowed

_ARCHITECTURE, _DROPOUT = "pooled-bilstm", 0.1
_CHARACTERS_PER_WORD = 2
# It has few vectors to learn, and so overfits later than the networks that read words.
_EPOCH_MULTIPLIER = 2


class Characters(Member):
    def fit(self, train_set: TrainSet) -> Arrays:
        from edgesent_ensemble.keras_networks import fit_network

        recipe = replace(
            self.recipe,
            epochs=_EPOCH_MULTIPLIER * self.recipe.epochs,
            units=2 * self.recipe.units,  # it must also learn which characters make a word
            dropout=_DROPOUT,
        )
        texts = self._split(train_set.inputs.texts)
        skip_gram = Word2Vec(
            only_allowed(texts),
            vector_size=DIMENSIONS,
            sg=1,
            min_count=1,
            epochs=4,
            seed=recipe.seed,
            workers=THREADS,
        )
        known, vectors = skip_gram.wv.index_to_key, skip_gram.wv.vectors
        ids, embedding = Vocabulary(known).encode(texts), initial_embedding(vectors)
        weights = fit_network(_ARCHITECTURE, recipe, embedding, ids, train_set.truth)
        return weights | {"characters": np.array(list(map(ord, known))), "vectors": vectors}

    def load(self, arrays: Arrays) -> Scorer:
        known = Vocabulary(map(chr, arrays["characters"]))
        network = TrainedNetwork(arrays, initial_embedding(arrays["vectors"]), _ARCHITECTURE)
        return lambda inputs: network.scores(known.encode(self._split(inputs.texts)))

    def _split(self, texts: Sequence[str]) -> list[list[str]]:
        max_length = _CHARACTERS_PER_WORD * self.recipe.max_words
        return [head_and_tail(list(text.lower()), max_length) for text in texts]
