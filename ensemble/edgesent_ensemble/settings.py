"""What an ensemble is made of. Nothing here is slow to import."""

from dataclasses import dataclass, replace

PAPER_MEMBERS = ("cnn", "bilstm", "svm", "cnn-bilstm")
CHINESE_ONLY = ("characters",)
_DEFAULT_MEMBERS = (*PAPER_MEMBERS, "ngrams", "tfidf", *CHINESE_ONLY)
MEMBER_SETS = {
    "default": _DEFAULT_MEMBERS,
    "paper": PAPER_MEMBERS,
    "with-neighbours": (*_DEFAULT_MEMBERS, "neighbours"),
}
LANGUAGES = ("en", "zh")


@dataclass(frozen=True)
class Recipe:
    members: tuple[str, ...] = _DEFAULT_MEMBERS
    language: str | None = None
    dictionary: tuple[str, ...] = ()
    """Lines of a jieba user dictionary."""
    folds: int | None = None
    """1 is one held-out part."""
    refits: bool = True
    """Whether, after one held-out part, the networks are also fitted on all the rows."""
    max_words: int = 400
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
        max_words=600,
        units=128,
        epochs=20,
        learning_rate=0.1,
        decay=False,
        dropout=0.2,
    ),
}
