"""The corpora of any language but English. A new language needs files, and no code.

A corpus is a folder that holds `CODE/train.jsonl.gz`, and perhaps `dev` and `test` beside it.
"""

from pathlib import Path

from recipes.feedback_data import as_typed
from recipes.sources import (
    Labelled,
    Language,
    Reserved,
    Sources,
    Subjects,
    cases,
    written_kinds,
    written_rows,
)

CREDITS = {
    "m_absa": "M-ABSA (swaggy66/M-ABSA on GitHub), translated from English",
    "semeval16_restaurants": "Pontiki et al. 2016 (IsakZhang/XABSA on GitHub)",
    "tweets_umsab": "Barbieri et al. 2022, UMSAB (cardiffnlp/xlm-t on GitHub)",
}
TRANSLATED = ("m_absa",)
_UNLABELLED_KINDS = ("lexicon", "phrases", "slots", "templates")
# Written feedback is held out in runs of lines, so that minimal pairs stay on one side.
_RUN, _RUNS_FOR_EACH_HELD_OUT = 20, 12


def corpora(folder: Path, code: str, split: str) -> dict[str, str]:
    """The name of each file of this split, by its corpus."""
    paths = sorted(folder.glob(f"*/{code}/{split}.jsonl.gz"))
    return {path.parts[-3]: f"{path.parts[-3]}/{code}/{split}" for path in paths}


def load(folder: Path, code: str) -> Language[str]:
    sources = Sources(folder, CREDITS)
    train, dev, test = (_subjects(sources, code, split) for split in ("train", "dev", "test"))
    for kind in written_kinds(code):
        if kind not in _UNLABELLED_KINDS:
            train[f"written {kind}"] = written_rows(f"{code}_{kind}")
    feedback = train.get("written feedback", []) + train.get("written takeaway", [])
    test["everyday"] = _held_out(feedback, 6)
    dev["everyday"] = Reserved(text for text, _ in test["everyday"]).spare(_held_out(feedback, 0))
    unlabelled = [*texts(sources, code, "dev"), *texts(sources, code, "test")]
    return Language.apart(sources, train, dev, test | cases(code), unlabelled)


def texts(sources: Sources, code: str, split: str, native: bool = False) -> list[str]:
    """Those without a label too."""
    found = corpora(sources.folder, code, split)
    names = [name for corpus, name in found.items() if not (native and corpus in TRANSLATED)]
    return [as_typed(text) for name in names for text in sources.texts(name)]


def _subjects(sources: Sources, code: str, split: str) -> Subjects[str]:
    return {
        corpus: [(as_typed(text), label) for text, label in sources.named(name)]
        for corpus, name in corpora(sources.folder, code, split).items()
    }


def _held_out(rows: list[Labelled], offset: int) -> list[Labelled]:
    return [row for at, row in enumerate(rows) if at // _RUN % _RUNS_FOR_EACH_HELD_OUT == offset]
