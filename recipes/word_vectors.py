"""Makes the word vectors that `edgesent build` uses, for the words of the shipped models.

As in model2vec, each word goes through a sentence encoder alone, and PCA shortens the result.
"""

import argparse

import numpy as np
from sklearn.preprocessing import normalize

from edgesent.tokenizer import carries_meaning
from edgesent_train.run import Run
from edgesent_train.vectors import SHIPPED_VECTORS, SHIPPED_WIDTH, principal_components
from edgesent_train.weights import Floats
from recipes.steps import run

_ENCODERS = {
    "en": "sentence-transformers/all-MiniLM-L6-v2",
    "zh": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
# Steps of a third of a typical component cost no accuracy, and compress to half of int8's size.
_STEPS_IN_UNIT = 32


def recipe(arguments: argparse.Namespace) -> None:
    from edgesent_train.encoder import Embedder

    language = arguments.language
    pieces = filter(carries_meaning, Run.find(language).tokenizer().pieces)
    words = [piece for piece in pieces if piece.isascii() == (language == "en")]
    save(language, *Embedder(_ENCODERS[language]).views(words))


def save(language: str, words: list[str], views: Floats) -> None:
    joined = np.hstack([view / view.std() for view in views])
    vectors = normalize(principal_components(joined, SHIPPED_WIDTH))
    steps = np.round(_STEPS_IN_UNIT * vectors).astype(np.int8)
    np.savez_compressed(SHIPPED_VECTORS / f"{language}.npz", words=words, vectors=steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m recipes.word_vectors", description=__doc__)
    parser.add_argument("language", choices=_ENCODERS)
    run(parser, recipe)
