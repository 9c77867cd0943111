"""Every member, by its name in a recipe and in a folder."""

from edgesent_ensemble.characters import Characters
from edgesent_ensemble.linear import NgramRegression, Svm
from edgesent_ensemble.member import Member
from edgesent_ensemble.neighbours import Neighbours
from edgesent_ensemble.networks import Bilstm, Cnn, CnnBilstm
from edgesent_ensemble.settings import Recipe
from edgesent_train.weights import Floats

_MEMBERS: dict[str, type[Member]] = {
    "cnn": Cnn,
    "bilstm": Bilstm,
    "svm": Svm,
    "cnn-bilstm": CnnBilstm,
    "ngrams": NgramRegression,
    "neighbours": Neighbours,
    "characters": Characters,
}


def members_of(recipe: Recipe, labels: int, word_vectors: Floats) -> dict[str, Member]:
    return {name: _MEMBERS[name](recipe, labels, word_vectors) for name in recipe.members}
