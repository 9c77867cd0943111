"""A character-level BiLSTM for Chinese, which word segmentation errors cannot affect."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import keras
import numpy as np
import tensorflow as tf
from gensim.models import Word2Vec

from edgesent.metrics import softmax
from edgesent_ensemble.features import DIMENSIONS, THREADS, Arrays, initial_embedding
from edgesent_ensemble.member import Member, Scorer, TrainSet
from edgesent_ensemble.networks import fit_network, load_weights
from edgesent_ensemble.text import head_and_tail
from edgesent_ensemble.vocabulary import Vocabulary, only_allowed
from edgesent_train.network import PretrainedEmbedding, TextNetwork
from edgesent_train.weights import Floats

_DROPOUT = 0.1
_CHARACTERS_PER_WORD = 2
# It has few vectors to learn, and so overfits later than the networks that read words.
_EPOCH_MULTIPLIER = 2


class PooledBilstm(TextNetwork):
    def __init__(self, member: Member, vectors: Floats) -> None:
        units = 2 * member.recipe.units  # it must also learn which characters make a word
        stack = [keras.layers.Bidirectional(keras.layers.LSTM(units, return_sequences=True))]
        embedding = PretrainedEmbedding(initial_embedding(vectors), DIMENSIONS)
        super().__init__(embedding, stack, member.labels, _DROPOUT)
        self._build_weights()

    def _summary(self, vectors: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        states = self.stack[0](self.dropout(vectors, training=training), mask=mask)
        return tf.reduce_max(tf.where(mask[..., tf.newaxis], states, -1.0), axis=1)


class Characters(Member):
    def fit(self, train_set: TrainSet) -> Arrays:
        recipe = replace(self.recipe, epochs=_EPOCH_MULTIPLIER * self.recipe.epochs)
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
        build = partial(PooledBilstm, self, vectors)
        weights = fit_network(build, recipe, Vocabulary(known).encode(texts), train_set.truth)
        return weights | {"characters": np.array(list(map(ord, known))), "vectors": vectors}

    def load(self, arrays: Arrays) -> Scorer:
        known = Vocabulary(map(chr, arrays["characters"]))
        network = load_weights(PooledBilstm(self, arrays["vectors"]), arrays)
        return lambda inputs: softmax(network.logits(known.encode(self._split(inputs.texts))))

    def _split(self, texts: Sequence[str]) -> list[list[str]]:
        max_length = _CHARACTERS_PER_WORD * self.recipe.max_words
        return [head_and_tail(list(text.lower()), max_length) for text in texts]
