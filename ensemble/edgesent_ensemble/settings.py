"""What an ensemble is made of. Nothing here is slow to import."""

from dataclasses import dataclass, replace

PAPER_MEMBERS = ("cnn", "bilstm", "svm", "cnn-bilstm")
CHINESE_ONLY = ("characters",)
MEMBER_SETS = {
    "default": (*PAPER_MEMBERS, "ngrams", "neighbours", *CHINESE_ONLY),
    "paper": PAPER_MEMBERS,
}
LANGUAGES = ("en", "zh")


@dataclass(frozen=True)
class Recipe:
    members: tuple[str, ...] = MEMBER_SETS["default"]
    language: str | None = None
    dictionary: tuple[str, ...] = ()
    """Lines of a jieba user dictionary."""
    folds: int | None = None
    """1 is one held-out part."""
    refits: bool = True
    """Whether, after one held-out part, the networks are also fitted on all the rows."""
    most_words: int = 400
    filters: int = 128
    units: int = 48
    epochs: int = 2
    learning_rate: float = 0.004
    decay: bool = True
    dropout: float = 0.35
    seed: int = 0


RECIPES = {
    "default": Recipe(),
    "paper": replace(
        Recipe(),
        members=PAPER_MEMBERS,
        refits=False,
        most_words=600,
        units=128,
        epochs=20,
        learning_rate=0.1,
        decay=False,
        dropout=0.2,
    ),
}
