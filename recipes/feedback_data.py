"""The English corpora with four labels, split for training, choosing and reporting."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from recipes import en_data
from recipes.sources import Labelled, Language, cases, labelled, split, written_rows

CREDITS = en_data.CREDITS | {
    "m_absa": "M-ABSA (swaggy66/M-ABSA on GitHub), its English part",
    "mams": "Jiang et al. 2019, MAMS",
    "oats": "Chebolu et al. 2024, OATS",
    "goemotions": "Demszky et al. 2020, GoEmotions; texts only",
    "clinc150": "Larson et al. 2019 (clinc/oos-eval on GitHub); texts only",
}
# The teacher learns from some rows of these files. The student learns from all, and from the rest.
TEACHERS_FILES = ("hospitality", "services", "shops", "transport")
_STUDENTS_FILES = ("short", "sentences", "tweets", "everyday", "passages")
MANNERS = (
    "{} Thank you.",
    "Hi team, hope all is well with you. {} Thanks in advance! Kind regards",
    "Dear Sir or Madam,\n\n{}\n\nMany thanks and best wishes,\nRobin",
    "Good morning! {} Thanks so much, have a lovely day",
)
"""Forms that the test rows are also put in."""
_SPACED_ENDING = re.compile(r" ?(['’]) ?(?=(?:s|t|d|m|re|ve|ll)\b)")
_SPACED_SIGN = re.compile(r" (?=[,.;:!?)])|(?<=\() ")


def as_typed(text: str) -> str:
    """Some corpora come tokenized, as in "it ' s good !"."""
    return _SPACED_SIGN.sub("", _SPACED_ENDING.sub(r"\1", text.replace(" n't", "n't")))


def _retyped(rows: Iterable[Labelled]) -> list[Labelled]:
    return [(as_typed(text), label) for text, label in rows]


def load(folder: Path) -> Language[str]:
    """The rows that the polarity stage held out stay held out."""
    polarity = en_data.load(folder)
    sources = replace(polarity.sources, credits=CREDITS)
    train, dev, test = (
        {subject: labelled(rows) for subject, rows in part.items()}
        for part in (polarity.train, polarity.dev, polarity.test)
    )
    for part in (train, dev, test):
        # SST's middle class is for lukewarm and mixed reviews alike.
        part["films"] = [row for row in part["films"] if row[1] != "neutral"]
    test["hard"], train["hard"] = split(sources.named("dynasent/round2-dev-named"), 360)
    train["mams"], dev["mams"] = sources.named("mams/train"), sources.named("mams/dev")
    train["oats"] = _retyped(sources.named("oats/train"))
    for part, name in ((train, "train"), (dev, "dev"), (test, "test")):
        part["m_absa"] = _retyped(sources.named(f"m_absa/en/{name}"))
    for name in (*TEACHERS_FILES, *_STUDENTS_FILES):
        train[f"written {name}"] = written_rows(f"en_{name}")
    dev["everyday"], dev["long"] = written_rows("dev/en"), written_rows("dev/en_long")
    test |= cases("en")
    test["polite"] = [
        (form.format(text + "." * text[-1].isalnum()), label)
        for (text, label), form in zip(test["everyday"], cycle(MANNERS))
    ]
    unlabelled = [
        as_typed(t) for name in ("dev", "test") for t in sources.texts(f"m_absa/en/{name}")
    ]
    return Language.apart(sources, train, dev, test, [*unlabelled, *polarity.reserved.texts])


def written_feedback(english: Language[str]) -> list[Labelled]:
    subjects = [subject for subject in english.train if subject.startswith("written")]
    return [row for subject in subjects for row in english.train[subject]]
