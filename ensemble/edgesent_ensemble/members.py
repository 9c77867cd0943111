"""Every member, by its name in a recipe and in a folder."""

from edgesent_ensemble.characters import Characters
from edgesent_ensemble.features import Features
from edgesent_ensemble.folder import Folder
from edgesent_ensemble.linear import NgramRegression, Svm, TfidfSvm
from edgesent_ensemble.member import Member
from edgesent_ensemble.neighbours import Neighbours
from edgesent_ensemble.networks import Bilstm, Cnn, CnnBilstm

MEMBERS: dict[str, type[Member]] = {
    "cnn": Cnn,
    "bilstm": Bilstm,
    "svm": Svm,
    "cnn-bilstm": CnnBilstm,
    "ngrams": NgramRegression,
    "tfidf": TfidfSvm,
    "neighbours": Neighbours,
    "characters": Characters,
}


def members_of(folder: Folder, features: Features) -> dict[str, Member]:
    recipe, labels = folder.recipe, len(folder.labels)
    return {name: MEMBERS[name](recipe, labels, features.word_vectors) for name in recipe.members}
