"""What people praise and complain of most."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

from edgesent_console.comments import Comment
from edgesent_console.selection import Selection
from edgesent_console.store import Store
from edgesent_console.themes import is_shared, singular, themes_in

MAX_COMMENTS_READ = 4000
_MAIN_THEMES, _MORE_THEMES, _MORE_SHARED = 6, 6, 3
_MIN_MENTIONS = 2
_BEST_QUOTE_CHARACTERS = 40


@dataclass(frozen=True)
class Theme:
    name: str
    count: int
    """Of comments. It is an estimate if only a sample was read."""
    examples: list[Comment]
    """The newest ones."""


@dataclass(frozen=True)
class Ranking:
    side: str
    main: list[Theme]
    more: list[Theme]
    """The next ones, with few shared themes, since those would crowd out particular things."""

    def quotes(self, language: str) -> list[str]:
        """A different piece of text for each main theme, if possible short and in this language."""
        quotes: list[str] = []

        def awkwardness(piece: tuple[str, str]) -> tuple[bool, bool, int]:
            text, its_language = piece
            return text in quotes, its_language != language, abs(len(text) - _BEST_QUOTE_CHARACTERS)

        for theme in self.main:
            pieces = [(text, c.language) for c in theme.examples for text in c.opinions(self.side)]
            pieces.sort(key=awkwardness)
            quotes.append(next((p[0] for p in pieces if theme.name in themes_in(*p)), ""))
        return quotes


def rank_themes(
    store: Store, selection: Selection, total: int, examples: int
) -> dict[str, Ranking]:
    """For each side, among the `total` comments of the selection."""
    is_sampled = total > MAX_COMMENTS_READ
    if is_sampled:  # fingerprints are hashes, so this is a uniform sample
        selection = replace(selection, max_fingerprint=2**63 * MAX_COMMENTS_READ // total)
    ids, cells = store.themes(selection, 2 * MAX_COMMENTS_READ)

    def theme(side: str, name: str, count: int) -> Theme:
        forms = f"|{singular(name)}|", f"|{singular(name)}s|"
        rows = zip(ids, cells[side], strict=True)
        matches = (id_ for id_, cell in rows if forms[0] in cell or forms[1] in cell)
        estimate = round(count * total / len(ids)) if is_sampled else count
        return Theme(name, estimate, store.get(islice(matches, examples)))

    def ranking(side: str) -> Ranking:
        ranked = _commonest(Counter(filter(None, "".join(cells[side]).split("|"))))
        surplus = [each for each in ranked[_MAIN_THEMES:] if is_shared(each[0])][_MORE_SHARED:]
        shown = [each for each in ranked if each not in surplus][: _MAIN_THEMES + _MORE_THEMES]
        themes = [theme(side, name, count) for name, count in shown]
        return Ranking(side, themes[:_MAIN_THEMES], themes[_MAIN_THEMES:])

    return {side: ranking(side) for side in cells}


def _commonest(spellings: Counter[str]) -> list[tuple[str, int]]:
    """Each theme under its commonest spelling, with its count."""
    counts, names = Counter[str](), dict[str, str]()
    for name, count in spellings.most_common():
        counts[singular(name)] += count
        names.setdefault(singular(name), name)
    # "ticket machine" replaces "machine" if most machines are ticket machines.
    for phrase in [key for key in counts if " " in key and not is_shared(key)]:
        head = phrase.rpartition(" ")[2]
        del counts[head if 2 * counts[phrase] > counts[head] else phrase]
    return [(names[key], count) for key, count in counts.most_common() if count >= _MIN_MENTIONS]
