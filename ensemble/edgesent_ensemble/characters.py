"""A BiLSTM that reads Chinese by the character, and so loses nothing to a wrong cut."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import keras
import numpy as np
import tensorflow as tf
from gensim.models import Word2Vec

from edgesent.metrics import softmax
from edgesent_ensemble.features import DIMENSIONS, THREADS, Arrays, Vocabulary, starting_table
from edgesent_ensemble.member import Lesson, Member, Scores
from edgesent_ensemble.networks import restored, trained
from edgesent_ensemble.text import both_ends
from edgesent_train.network import PretrainedEmbedding, TextNetwork
from edgesent_train.weights import Floats

_DROPOUT = 0.1
_CHARACTERS_A_WORD = 2
# It has few vectors to learn, and so overfits later than the networks that read words.
_TIMES_THE_EPOCHS = 2


class PooledBilstm(TextNetwork):
    def __init__(self, member: Member, vectors: Floats) -> None:
        units = 2 * member.recipe.units  # it must also learn which characters make a word
        stack = [keras.layers.Bidirectional(keras.layers.LSTM(units, return_sequences=True))]
        embedding = PretrainedEmbedding(starting_table(vectors), DIMENSIONS)
        super().__init__(embedding, stack, member.labels, _DROPOUT)
        self._finish()

    def _summary(self, vectors: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        states = self.stack[0](self.dropout(vectors, training=training), mask=mask)
        return tf.reduce_max(tf.where(mask[..., tf.newaxis], states, -1.0), axis=1)


class Characters(Member):
    def fit(self, lesson: Lesson) -> Arrays:
        recipe = replace(self.recipe, epochs=_TIMES_THE_EPOCHS * self.recipe.epochs)
        texts = self._spelt(lesson.inputs.texts)
        skip_gram = Word2Vec(
            texts,
            vector_size=DIMENSIONS,
            sg=1,
            min_count=2,
            epochs=4,
            seed=recipe.seed,
            workers=THREADS,
        )
        known, vectors = skip_gram.wv.index_to_key, skip_gram.wv.vectors
        build = partial(PooledBilstm, self, vectors)
        weights = trained(build, recipe, Vocabulary(known).encode(texts), lesson.truth)
        return weights | {"characters": np.array(list(map(ord, known))), "vectors": vectors}

    def load(self, arrays: Arrays) -> Scores:
        known = Vocabulary(map(chr, arrays["characters"]))
        network = restored(PooledBilstm(self, arrays["vectors"]), arrays)
        return lambda inputs: softmax(network.logits(known.encode(self._spelt(inputs.texts))))

    def _spelt(self, texts: Sequence[str]) -> list[list[str]]:
        most = _CHARACTERS_A_WORD * self.recipe.most_words
        return [both_ends(list(text.lower()), most) for text in texts]
