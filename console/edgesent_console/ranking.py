"""What people praise and complain of most."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from edgesent_console.comments import NEGATIVE, POSITIVE, Comment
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
    if total > MAX_COMMENTS_READ:  # fingerprints are hashes, so this is a uniform sample
        selection = replace(selection, max_fingerprint=2**63 * MAX_COMMENTS_READ // total)
    rows = store.themes(selection, 2 * MAX_COMMENTS_READ)
    scale = total / len(rows) if rows and total > MAX_COMMENTS_READ else 1
    mentions = {
        POSITIVE: [(id_, name) for id_, praise, _ in rows for name in praise],
        NEGATIVE: [(id_, name) for id_, _, complaints in rows for name in complaints],
    }
    ranked: dict[str, list[Theme]] = {}
    for side in mentions:
        themes = ranked[side] = []
        for name, ids in _commonest(mentions[side]):
            examples = store.get(sorted(ids)[-_EXAMPLES:])
            quote = _quote(name, side, examples, {theme.quote for theme in themes})
            themes.append(Theme(name, round(len(ids) * scale), examples, quote))
    return ranked


def _commonest(mentions: list[tuple[int, str]]) -> list[tuple[str, set[int]]]:
    """Each theme under its commonest spelling, with the ids of its comments."""
    ids: dict[str, set[int]] = defaultdict(set)
    for id_, name in mentions:
        ids[singular(name)].add(id_)
    for phrase in [key for key in ids if " " in key and key.islower()]:
        head = phrase.rpartition(" ")[2]
        is_usual = 2 * len(ids[phrase]) > len(ids.get(head, ()))
        ids.pop(head if is_usual else phrase, None)
    names = {singular(n): n for n, _ in reversed(Counter(n for _, n in mentions).most_common())}
    ranked = sorted(ids, key=lambda key: (-len(ids[key]), key))[:_THEMES_SHOWN]
    return [(names[key], ids[key]) for key in ranked if len(ids[key]) >= _MIN_MENTIONS]


def _quote(theme: str, side: str, examples: list[Comment], used: set[str]) -> str:
    """A piece about the theme that fits on a line and, if possible, is not shown already."""
    pieces = [(text, comment.language) for comment in examples for text in comment.opinions(side)]
    pieces.sort(key=lambda piece: (piece[0] in used, abs(len(piece[0]) - _BEST_QUOTE_CHARACTERS)))
    return next((text for text, language in pieces if theme in themes_in(text, language)), "")
