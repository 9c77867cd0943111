"""What people praise and complain of most."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

from edgesent_console.comments import Comment
from edgesent_console.selection import Selection
from edgesent_console.store import Store
from edgesent_console.themes import singular, themes_in

MAX_COMMENTS_READ = 4000
_THEMES_SHOWN, _EXAMPLES, _MIN_MENTIONS = 8, 10, 2
_BEST_QUOTE_CHARACTERS = 40


@dataclass(frozen=True)
class Theme:
    name: str
    count: int
    """Of comments. It is an estimate if only a sample was read."""
    examples: list[Comment]
    """The newest ones."""
    quote: str


def rank_themes(store: Store, selection: Selection, total: int) -> dict[str, list[Theme]]:
    """The commonest themes of each side, among the `total` comments of the selection."""
    is_sampled = total > MAX_COMMENTS_READ
    if is_sampled:  # fingerprints are hashes, so this is a uniform sample
        selection = replace(selection, max_fingerprint=2**63 * MAX_COMMENTS_READ // total)
    ranked: dict[str, list[Theme]] = {}
    ids, themes_by_side = store.themes(selection, 2 * MAX_COMMENTS_READ)
    for side, cells in themes_by_side.items():
        themes = ranked[side] = []
        for name, count in _commonest(Counter(filter(None, "".join(cells).split("|")))):
            matches = (id_ for id_, cell in zip(ids, cells, strict=True) if f"|{name}|" in cell)
            examples = store.get(islice(matches, _EXAMPLES))
            quote = _quote(name, side, examples, {theme.quote for theme in themes})
            estimate = round(count * total / len(ids)) if is_sampled else count
            themes.append(Theme(name, estimate, examples, quote))
    return ranked


def _commonest(spellings: Counter[str]) -> list[tuple[str, int]]:
    """Each theme under its commonest spelling, with its count."""
    counts, names = Counter[str](), dict[str, str]()
    for name, count in spellings.most_common():
        counts[singular(name)] += count
        names.setdefault(singular(name), name)
    # "ticket machine" replaces "machine" if most machines are ticket machines.
    for phrase in [key for key in counts if " " in key and key.islower()]:
        head = phrase.rpartition(" ")[2]
        del counts[head if 2 * counts[phrase] > counts[head] else phrase]
    return [(names[key], n) for key, n in counts.most_common(_THEMES_SHOWN) if n >= _MIN_MENTIONS]


def _quote(theme: str, side: str, examples: list[Comment], used: set[str]) -> str:
    """A piece about the theme that fits on a line and, if possible, is not shown already."""
    pieces = [(text, comment.language) for comment in examples for text in comment.opinions(side)]
    pieces.sort(key=lambda piece: (piece[0] in used, abs(len(piece[0]) - _BEST_QUOTE_CHARACTERS)))
    return next((text for text, language in pieces if theme in themes_in(text, language)), "")
