"""Which columns could hold the texts or the labels, and whether one alone is plausible."""

import re
from typing import NamedTuple

from edgesent.limits import MAX_LABELS
from edgesent.tables import LABEL_COLUMNS, TEXT_COLUMNS, Column, name_words

_USUAL = TEXT_COLUMNS | LABEL_COLUMNS | {"customer", "user", "guest", "visitor", "your", "full"}
# A column with one of these words in its name is not the author's opinion.
_OTHER = {"name", "author", "title", "subject", "address", "product", "note", "error", "internal"}
_OTHER |= {"reply", "replie", "response", "manager", "staff", "owner", "agent"}
_SENTIMENTS = {"negative", "neutral", "positive", "mixed", "neg", "neu", "pos"}
# Two Chinese or Japanese characters, or a word that is not an id, a date, an address or a link.
_WORD = re.compile(r"[\u2e80-\u9fff]{2}|(?<!\S)(?![AP]M\b|UTC\b)[^\s\d@/]+(?!\S)")


class Guess(NamedTuple):
    candidates: list[Column]
    choice: Column | None


def guess_text(columns: list[Column], rows: int) -> Guess:
    named = [c for c in columns if _is_named(c, TEXT_COLUMNS)]
    possible = [c for c in columns if _has_words(c, 1) or (c in named and not c.cells)]
    likely = [c for c in possible if _has_words(c, 4) or c in named or "?" in c.name]
    if len(likely or possible) != 1 or _is_other(best := (likely or possible)[0]):
        return Guess(possible or columns, None)
    has_rival = any(not (c is best or _has_classes(c) or _is_other(c)) for c in possible)
    if _has_usual_name(best):
        is_clear = not has_rival or len(best.cells) > rows / 2
    else:  # a stock phrase or a rare remark may be the shop's own
        is_clear = not has_rival and _has_words(best, 4) and len(set(best.cells)) > rows / 2
    return Guess(possible, best if is_clear or len(possible) == 1 else None)


def guess_label(columns: list[Column], needs_usual_name: bool) -> Guess:
    likely = [c for c in columns if c.cells and (_is_named(c, LABEL_COLUMNS) or _has_sentiments(c))]
    short = [c for c in columns if not (_is_named(c, TEXT_COLUMNS) or _has_words(c, 4))]
    classes = [c for c in short if _has_classes(c) and len(set(c.cells)) > 1]
    possible = sorted(likely + [c for c in classes if c not in likely])
    if len(likely) == 1 and (_has_usual_name(likely[0]) or _has_sentiments(likely[0])):
        return Guess(possible, likely[0])
    return Guess(possible, possible[0] if len(possible) == 1 and not needs_usual_name else None)


def _is_named(column: Column, words: set[str]) -> bool:
    """In a dotted path only the last name counts, since review.language is not a review."""
    return not words.isdisjoint(name_words(column.name.rstrip(".").rpartition(".")[2]))


def _is_other(column: Column) -> bool:
    return not _OTHER.isdisjoint(name_words(column.name))


def _has_usual_name(column: Column) -> bool:
    return _is_named(column, TEXT_COLUMNS | LABEL_COLUMNS) and _USUAL.issuperset(
        name_words(column.name)
    )


def _has_words(column: Column, least: int) -> bool:
    sample = column.cells[:: len(column.cells) // 500 + 1]
    return sum(len(_WORD.findall(cell[:200])) >= least for cell in sample) > len(sample) / 4


def _has_classes(column: Column) -> bool:
    return len({*map(str.casefold, column.cells)}) <= min(max(len(column.cells) / 2, 2), MAX_LABELS)


def _has_sentiments(column: Column) -> bool:
    return _SENTIMENTS.issuperset(map(str.casefold, column.cells))
