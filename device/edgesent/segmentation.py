"""Cutting a text into sentences, passages and clauses, as offsets into it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from edgesent.tokenizer import is_blank

# A text up to this long is read in one pass, and no sentence is longer.
MAX_SHORT_CHARACTERS = 280
_MIN_PASSAGE_CHARACTERS, _MAX_PASSAGE_CHARACTERS = 30, 110

_SHORT_FORMS = ("Mr", "Mrs", "Ms", "Dr", "St", "Sr", "Sra", "Mme", "Nr", "ca", "bzw", r"\w\.\w")
_ABBREVIATIONS = "".join(rf"(?<!\b{word}\.)" for word in _SHORT_FORMS)
_SENTENCE_END = "|".join(
    (
        rf"""(?<=[.!?…]){_ABBREVIATIONS}["'”’)]{{0,2}}(?=\s)""",
        r"(?<=[。！？])(?![。！？”])",
        r"(?<=[a-z]{2}[.!?])(?=[A-Z][a-z ])",  # the space is missing
        r"(?=[ \r]{0,4}\n(?![a-z]))",  # a small letter goes on with a wrapped line
        r"\Z",
    )
)
_REST = f"{{0,{MAX_SHORT_CHARACTERS - 1}}}"
_SENTENCE = re.compile(rf"\S.{_REST}?(?:{_SENTENCE_END})|\S.{_REST}(?=\s)|\S.{_REST}", re.DOTALL)
_GAP = re.compile(r"\s+|(?<=[，；、])|(?<=[,;])(?=[^\W\d])|(?<!不)(?=但|不过|不過|可是)")
_CLAUSE_END = re.compile(r"[^\w\s'’\"%$£€(]|\n")
_CONJUNCTION = re.compile(
    r"(?:but|yet|(?:al)?though|tho|however|except|while|aber|allerdings|jedoch|obwohl|pero|aunque"
    r"|sin embargo|mais|par contre|cependant|maar|hoewel|echter|mas|porém|só que)\b"
    r"|但是?|不过|不過|可是",
    re.IGNORECASE,
)


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


class Cut(NamedTuple):
    left: Span
    right: Span
    between_clauses: bool


def sentences(text: str) -> list[Span]:
    """Together they hold every word of the text."""
    return [
        Span(match.start(), match.start() + len(match[0].rstrip()))
        for match in _SENTENCE.finditer(text)
        if not is_blank(match[0])
    ]


def passages(text: str) -> list[Span]:
    """Runs of whole sentences, so that a short one such as "Thanks!" keeps its context."""
    runs: list[Span] = []
    for sentence in sentences(text):
        is_short = sentence.end - sentence.start < _MIN_PASSAGE_CHARACTERS
        limit = MAX_SHORT_CHARACTERS if is_short else _MAX_PASSAGE_CHARACTERS
        if runs and sentence.end - runs[-1].start <= limit:
            runs[-1] = Span(runs[-1].start, sentence.end)
        else:
            runs.append(sentence)
    return runs


def cuts(text: str, span: Span) -> Iterator[Cut]:
    """Each way to cut a sentence in two between its words."""
    for gap in _GAP.finditer(text, *span):
        left, right = Span(span.start, gap.start()), Span(gap.end(), span.end)
        if not is_blank(left.of(text)) and not is_blank(right.of(text)):
            sign = _CLAUSE_END.search(text, left.end - 1, right.start)
            yield Cut(left, right, bool(sign or _CONJUNCTION.match(text, right.start)))


def standalone(clause: str) -> str:
    """Without a leading "but", which would hint at an opinion that is outside the clause."""
    conjunction = _CONJUNCTION.match(clause)
    rest = clause[conjunction.end() :].lstrip(" ,") if conjunction else clause
    return clause if is_blank(rest) else rest
