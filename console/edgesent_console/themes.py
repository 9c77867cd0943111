"""What a piece of praise or complaint is about: aspect extraction, by a lexicon and chunking.

A word in the lexicon points to a theme that all languages share, so "rude" and "Kellner" both count
for "Staff and service". Any other noun is a theme under its own name. We have no part-of-speech
tagger, so a noun is a word that is in none of our lists and stands where nouns stand.
"""

import fnmatch
import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from edgesent_console.comments import Comment
from edgesent_console.languages import DEFAULT_LANGUAGE, Language, fold, languages

_TAGS = {"ignored": "-", "opinions": "o", "copulas": "c", "determiners": "d", "nouns": "n"}
_THEME, _UNKNOWN, _IGNORED = "t", "?", "-"
# "the PIZZA", "great PIZZA", "PIZZA was", "PIZZA cold", or a noun from our list.
_NOUN_PHRASE = re.compile(r"(?<=[dot])\?{1,2}(?![?nt])|(?<!\?)\?{1,2}(?=[co])|n")
# Without spaces, each unknown character is a token, and a topic comes before "very" or "too".
_UNSPACED_NOUN = re.compile(r"(?<!\?)\?{2,3}(?=c)|n")
_WORD = r"[^\W\d_]+(?:-[^\W\d_]+)*|\d\w*|[^\s'’]"
_ADDRESS = re.compile(r"(?:https?://|www\.|@)\S+")
_MIN_LETTERS, _MAX_LETTERS = 3, 30


class _Entry(NamedTuple):
    tag: str
    theme: str | None = None


class _Lexicon:
    def __init__(self, language: Language) -> None:
        lists = [(_Entry(tag), language.words.get(name, "")) for name, tag in _TAGS.items()]
        lists += [(_Entry(_THEME, theme), words) for theme, words in language.themes.items()]
        entries = {word: entry for entry, words in lists for word in words.split()}
        patterns = [word for word in reversed(entries) if "*" in word]
        self._language = language
        # People leave accents out, but an exact spelling comes first.
        self._entries = {fold(word): entry for word, entry in entries.items()} | entries
        self._pattern_entries = [entries[pattern] for pattern in patterns]
        self._patterns = re.compile(
            "|".join(f"({fnmatch.translate(fold(pattern))})" for pattern in patterns) or "(?!)"
        )
        longest_first = sorted(entries, key=len, reverse=True)
        unspaced = "|".join([*map(re.escape, longest_first), r"[a-z0-9]+|\S"])
        self._token = re.compile(_WORD if language.has_spaces else unspaced)
        self._look_up = lru_cache(2048)(self._find)

    def themes_in(self, text: str) -> set[str]:
        words = self._token.findall(_ADDRESS.sub("", unicodedata.normalize("NFC", text.lower())))
        entries = list(map(self._look_up, words))
        themes = {entry.theme for entry in entries if entry.theme}
        chunker = _NOUN_PHRASE if self._language.has_spaces else _UNSPACED_NOUN
        for chunk in chunker.finditer("".join(entry.tag for entry in entries)):
            themes.update(self._names(words[chunk.start() : chunk.end()]))
        return themes

    def _names(self, phrase: list[str]) -> list[str]:
        """Both "machine" and "ticket machine". The overview shows the one that says more."""
        if not self._language.has_spaces:
            return ["".join(phrase)]
        return [phrase[0]] if self._language.head_comes_first else [phrase[-1], " ".join(phrase)]

    def _find(self, word: str) -> _Entry:
        if entry := self._entries.get(word) or self._entries.get(fold(word)):
            return entry
        if match := self._patterns.match(fold(word)):
            return self._pattern_entries[(match.lastindex or 0) - 1]
        min_letters = _MIN_LETTERS if self._language.has_spaces else 1
        is_word = word[0].isalpha() and min_letters <= len(word) <= _MAX_LETTERS
        return _Entry(_UNKNOWN if is_word else _IGNORED)


@cache
def _lexicon(language: str) -> _Lexicon:
    return _Lexicon(languages()[language])


def themes_in(text: str, language: str) -> set[str]:
    """A text whose language was not stated is read as English."""
    language = language or DEFAULT_LANGUAGE
    return _lexicon(language).themes_in(text) if language in languages() else set()


def themes_of(comment: Comment, side: str) -> set[str]:
    names = {name for text in comment.opinions(side) for name in themes_in(text, comment.language)}
    return names - {f"{name}s" for name in names}


def singular(theme: str) -> str:
    """The form under which "pizza" and "pizzas" are counted together."""
    return theme.removesuffix("s")


def is_shared(theme: str) -> bool:
    """Only the themes of the lexicon have a capital."""
    return theme[0].isupper()
