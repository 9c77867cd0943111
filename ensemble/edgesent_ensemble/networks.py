"""The members that are neural networks over words. Keras fits them, and NumPy runs them."""

from typing import ClassVar

from edgesent_ensemble.features import Arrays
from edgesent_ensemble.inference import TrainedNetwork
from edgesent_ensemble.member import Member, Scorer, TrainSet


class WordNetwork(Member):
    architecture: ClassVar[str]
    """Its name in `keras_networks` and in `inference`."""

    def fit(self, train_set: TrainSet) -> Arrays:
        from edgesent_ensemble.keras_networks import fit_network

        ids, truth = train_set.inputs.ids, train_set.truth
        return fit_network(self.architecture, self.recipe, self.word_vectors, ids, truth)

    def load(self, arrays: Arrays) -> Scorer:
        network = TrainedNetwork(arrays, self.word_vectors, self.architecture)
        return lambda inputs: network.scores(inputs.ids)


class Cnn(WordNetwork):
    architecture = "cnn"


class Bilstm(WordNetwork):
    architecture = "bilstm"


class CnnBilstm(WordNetwork):
    architecture = "cnn-bilstm"
