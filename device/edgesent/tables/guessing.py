"""Which columns could hold the texts or the labels, and whether one alone is plausible."""

import re
from collections.abc import Callable
from typing import NamedTuple

from edgesent.limits import MAX_LABELS
from edgesent.tables import LABEL_COLUMNS, TEXT_COLUMNS, Column, name_words

_USUAL_NAME_WORDS = (
    TEXT_COLUMNS | LABEL_COLUMNS | {"customer", "user", "guest", "visitor", "your", "full"}
)
_USUAL_NAME_WORDS |= {"product", "any", "other", "additional"}
# A column does not hold the author's opinion if its name has a word of the first set anywhere,
# or ends with a word of the second.
_STAFF_WORDS = {"reply", "replie", "manager", "staff", "owner", "agent", "internal", "error"}
_DETAIL_WORDS = {"name", "author", "address", "title", "subject", "headline", "product", "item"}
_SENTIMENTS = {"negative", "neutral", "positive", "mixed", "neg", "neu", "pos"}
_OPINION = re.compile(
    r"\b(good|bad|great|poor|fine|ok|okay|nice|excellent|awful|terrible|amazing|lovely|love|loved"
    r"|perfect|slow|rude|thanks|(un)?happy|(dis|un)?satisfied)\b|[好差棒]|满意|一般",
    re.IGNORECASE,
)
# Two Chinese or Japanese characters, or a word that is not an id, a date, an address or a link.
_WORD = re.compile(r"[\u2e80-\u9fff]{2}|(?<!\S)(?![AP]M\b|UTC\b)[^\s\d@/]+(?!\S)")


class Guess(NamedTuple):
    candidates: list[Column]
    choice: Column | None


def guess_text(columns: list[Column]) -> Guess:
    candidates = [c for c in columns if _has_words(c, 1)]
    # Beside an open question, the other one-word answers of a survey are ratings.
    is_survey = any(_is_question(c) and _is_prose(c) for c in candidates)
    plausible = [c for c in candidates if _could_be_text(c) and (_is_prose(c) or not is_survey)]
    if len(plausible) == 1:
        best = plausible[0]
        # Under an unknown name, a few texts that recur may be the staff's standard replies.
        is_meant = _has_text_name(best) or _is_question(best) or not _has_classes(best)
        if is_meant and (_is_prose(best) or not any(map(_is_prose, candidates))):
            return Guess(candidates, best)
    return Guess(candidates or columns, None)


def guess_label(columns: list[Column], needs_usual_name: bool) -> Guess:
    likely = [c for c in columns if c.cells and (_is_named(c, LABEL_COLUMNS) or _has_sentiments(c))]
    short = [c for c in columns if not (_is_named(c, TEXT_COLUMNS) or _has_words(c, 4))]
    classes = [c for c in short if _has_classes(c) and len(set(c.cells)) > 1]
    possible = sorted(likely + [c for c in classes if c not in likely])
    if len(likely) == 1 and (
        _USUAL_NAME_WORDS.issuperset(name_words(likely[0].name)) or _has_sentiments(likely[0])
    ):
        return Guess(possible, likely[0])
    return Guess(possible, possible[0] if len(possible) == 1 and not needs_usual_name else None)


def is_usual_text_name(name: str) -> bool:
    words = name_words(name)
    return _USUAL_NAME_WORDS.issuperset(words) and not TEXT_COLUMNS.isdisjoint(words[-1:])


def is_opinion(text: str) -> bool:
    return bool(_OPINION.search(text))


def count_words(text: str) -> int:
    return len(_WORD.findall(text[:200]))


def _could_be_text(column: Column) -> bool:
    if _is_metadata(column):
        return False
    is_verdict = _is_common(column, is_opinion) and not _is_named(column, LABEL_COLUMNS)
    return _has_text_name(column) or _is_prose(column) or is_verdict


def _is_question(column: Column) -> bool:
    return bool(re.search(r"[?？]|^Q\d+$", column.name))


def _has_text_name(column: Column) -> bool:
    return not TEXT_COLUMNS.isdisjoint(name_words(column.name)[-1:])


def _is_named(column: Column, words: set[str]) -> bool:
    """In a dotted path only the last name counts, since review.language is not a review."""
    return not words.isdisjoint(name_words(column.name.rstrip(".").rpartition(".")[2]))


def _is_metadata(column: Column) -> bool:
    words = name_words(column.name)
    if _is_question(column) or len(words) > 3:  # a question may be about the staff
        return words[-1:] in (["name"], ["address"]) or "reply" in words or "owner" in words
    return not (_STAFF_WORDS.isdisjoint(words) and _DETAIL_WORDS.isdisjoint(words[-1:]))


def _is_prose(column: Column) -> bool:
    """Names and places have a capital in every word, and statuses are short and recur."""
    min_words = 4 if _has_classes(column) else 2
    return _is_common(column, lambda cell: count_words(cell) >= min_words and not cell.istitle())


def _has_words(column: Column, min_words: int) -> bool:
    return _is_common(column, lambda cell: count_words(cell) >= min_words)


def _is_common(column: Column, test: Callable[[str], bool]) -> bool:
    sample = column.cells[:: len(column.cells) // 500 + 1]
    return sum(test(cell[:200]) for cell in sample) > len(sample) / 4


def _has_classes(column: Column) -> bool:
    return len({*map(str.casefold, column.cells)}) <= min(max(len(column.cells) / 2, 2), MAX_LABELS)


def _has_sentiments(column: Column) -> bool:
    return _SENTIMENTS.issuperset(map(str.casefold, column.cells))
