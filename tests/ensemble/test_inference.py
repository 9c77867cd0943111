import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from edgesent.metrics import softmax
from edgesent.tokenizer import split_words
from edgesent_ensemble.features import DIMENSIONS
from edgesent_ensemble.inference import TrainedNetwork
from edgesent_ensemble.keras_networks import ARCHITECTURES, weights_of
from edgesent_ensemble.settings import Recipe
from edgesent_ensemble.vocabulary import NgramVocabulary
from support.tools import output_of

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_numpy_gives_the_scores_of_keras(architecture):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(30, DIMENSIONS)).astype(np.float32)
    network = ARCHITECTURES[architecture](Recipe(filters=6, units=5), vectors, 3)
    for variable in network.trainable_variables:
        variable.assign(rng.normal(0, 0.2, variable.shape))
    sequences = [rng.integers(1, 30, length).tolist() for length in (9, 1, 2, 4, 5, 40, 3)]
    expected = softmax(network.logits(sequences))
    ours = TrainedNetwork(weights_of(network), vectors, architecture)
    np.testing.assert_allclose(ours.scores(sequences), expected, atol=1e-5)
    np.testing.assert_allclose([ours.scores([ids])[0] for ids in sequences], expected, atol=1e-5)


@given(st.lists(st.text("aAb İß好！\n", max_size=12), max_size=5))
def test_ngrams_are_those_that_scikit_learn_gave_to_stored_folders(texts):
    texts = [*texts, "a b a b"]
    options = {"token_pattern": None, "ngram_range": (1, 3), "binary": True}
    counter = CountVectorizer(tokenizer=split_words, **options).fit(texts[-3:])
    ours = NgramVocabulary(counter.get_feature_names_out()).encode(texts)
    assert (ours.toarray() == counter.transform(texts).toarray()).all()


def test_answering_imports_neither_tensorflow_nor_scikit_learn():
    program = (
        "import sys; from edgesent_cli.main import main; main(sys.argv[1:]); "
        "print({'keras', 'sklearn', 'tensorflow'} & {*sys.modules})"
    )
    predict = "ensemble", "predict", "good", "--model", STORED / "ensemble-3"
    assert output_of(sys.executable, "-c", program, *predict).endswith("\nset()\n")
