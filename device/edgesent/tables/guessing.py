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
_YES_OR_NO = {"yes", "no", "maybe", "true", "false"}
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
    candidates = [c for c in columns if _has_words(c, 1) or (_has_text_name(c) and not c.cells)]
    plausible = list(filter(_could_be_text, candidates))
    usual = [c for c in plausible if c.cells and is_usual_text_name(c.name)]
    favoured = usual or [c for c in plausible if _is_question(c) and _is_prose(c)]
    if len(favoured) == 1:
        plausible = [c for c in plausible if c is favoured[0] or _competes(c, favoured[0])]
    if len(plausible) != 1 or _is_metadata(best := plausible[0]):
        return Guess(candidates or columns, None)
    is_text = _has_text_name(best) or _is_prose(best) or _has_opinions(best)
    # A column with an unknown name and few different texts may hold the staff's standard replies.
    rivals = [c for c in candidates if c is not best and not _is_metadata(c)]
    is_varied = all(2 * len(set(best.cells)) > len(c.cells) for c in rivals)
    return Guess(candidates, best if is_text and (favoured or is_varied) else None)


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
    if _is_prose(column) or _has_text_name(column) or _has_opinions(column):
        return True
    is_answer = _is_question(column) and not {*map(str.casefold, column.cells)} <= _YES_OR_NO
    return not _is_metadata(column) and (is_answer or not _has_classes(column))


def _competes(column: Column, favoured: Column) -> bool:
    """Whether this could hold the texts, although the name of another column points to them."""
    if _is_metadata(column):
        is_weak = not _is_prose(favoured) or len(column.cells) > 2 * len(favoured.cells)
        return is_weak and _is_prose(column)
    is_only_answer = _is_question(column) and not _is_question(favoured)
    return _is_prose(column) or (is_only_answer and _has_opinions(column))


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


def _has_opinions(column: Column) -> bool:
    return _is_common(column, is_opinion)


def _has_words(column: Column, min_words: int) -> bool:
    return _is_common(column, lambda cell: count_words(cell) >= min_words)


def _is_common(column: Column, test: Callable[[str], bool]) -> bool:
    sample = column.cells[:: len(column.cells) // 500 + 1]
    return sum(test(cell[:200]) for cell in sample) > len(sample) / 4


def _has_classes(column: Column) -> bool:
    return len({*map(str.casefold, column.cells)}) <= min(max(len(column.cells) / 2, 2), MAX_LABELS)


def _has_sentiments(column: Column) -> bool:
    return _SENTIMENTS.issuperset(map(str.casefold, column.cells))
