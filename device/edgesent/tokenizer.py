"""WordPiece, shared by training and the device."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from edgesent.errors import ModelError
from edgesent.vocabulary import Vocabulary

# Stored with every vocabulary. A change to how text is split needs a new name beside this one.
RULES = "wordpiece-1"
PAD, UNKNOWN = 0, 1
RESERVED_PIECES = ("[PAD]", "[UNK]")
CONTINUATION = "##"
MAX_WORD_LENGTH = 100

_EMOTICON = r"[:;=]'?-?[()/|dp](?![a-z0-9/])|</?3(?![0-9])|\^_?\^|-_-"
_ENDING = r"'(?:s|t|d|m|re|ve|ll)\b"
_ASCII_SIGNS = r"!-/:-@\[-`{-~"
_WORD = re.compile(rf"([^ {_ASCII_SIGNS}]+|{_ENDING}|{_EMOTICON}|[^ ]) ?")
_LINK = re.compile(r"\b(?:https?://|www\.)[!-~]+")
_HANDLE = re.compile(r"\B@[a-z0-9_]+")
_ELONGATION = re.compile(r"([a-z])\1{2,}")
# NFC normalization takes quadratic time on many combining marks, so it gets bounded runs.
_COMPOSABLE = re.compile(r"[^ ]{2,1000}")
_TYPED_FORMS = dict(zip("‘’ʼ´`“”„–—…", "'''''\"\"\"--.", strict=True))
_LIGATURES = range(0xFB00, 0xFB07)
_ACCENTS = range(0x300, 0x370)
_VARIATION_SELECTORS = range(0xFE00, 0xFE10)
_SKIN_TONES = range(0x1F3FB, 0x1F400)
_FIRST_EMOJI = "\N{BLACK SUN WITH RAYS}"
_CHINESE = (range(0x3400, 0xA000), range(0xF900, 0xFB00), range(0x20000, 0x40000))


def _fold(character: str) -> str:
    """The plain form of a character, between spaces if `_WORD` must not join it to others."""
    code = ord(character)
    if character.isspace():
        return " "
    if unicodedata.category(character) in ("Cc", "Cf", "Cs") or any(
        code in block for block in (_ACCENTS, _VARIATION_SELECTORS, _SKIN_TONES)
    ):
        return ""
    parts = unicodedata.normalize("NFKD", _TYPED_FORMS.get(character, character)).lower()
    plain = unicodedata.normalize("NFC", "".join(p for p in parts if ord(p) not in _ACCENTS))
    if code in _LIGATURES:
        return plain
    # No other character becomes several, so the limit on characters also limits tokens.
    if len(plain) != 1:
        plain = character.lower()
    joins_words = unicodedata.category(plain)[0] in "LMN"
    if plain.isascii() or (joins_words and not any(ord(plain) in block for block in _CHINESE)):
        return plain
    return f" {plain} "


class _FoldingTable(dict[int, str]):
    """A table for `str.translate` that fills as characters are met, up to a bound."""

    def __missing__(self, code: int) -> str:
        if len(self) >= 8192:
            self.clear()
        self[code] = folded = _fold(chr(code))
        return folded


_FOLDING = _FoldingTable()


def split_words(text: str) -> list[str]:
    """Lower-case words without accents. A symbol, emoticon or Chinese character is a word."""
    text = text.lower()
    if not (text.isascii() and text.isprintable()):
        folded = text.translate(_FOLDING)
        text = _COMPOSABLE.sub(lambda run: unicodedata.normalize("NFC", run[0]), folded)
    # The words inside an address hold no opinion.
    if "://" in text or "www." in text:
        text = _LINK.sub("http", text)
    if "@" in text:
        text = _HANDLE.sub("@", text)
    # Treebank corpora such as SST-2 write "do n't" where people type "don't".
    return _WORD.findall(text.replace(" n't", "n't"))


def is_blank(text: str) -> bool:
    """Whether `split_words` would find nothing."""
    if text[:1].isalnum():
        return False
    return not any(_FOLDING[ord(character)].strip() for character in text)


def carries_meaning(word: str) -> bool:
    first = word[0]
    if first.isascii():
        return first.isalpha() or (first in ":;=<^-" and len(word) > 1)
    return first.isalpha() or (first >= _FIRST_EMOJI and unicodedata.category(first) == "So")


class Tokens(NamedTuple):
    ids: list[int]
    readable: bool
    """Whether known words outnumber unknown ones. Punctuation and numbers count as neither."""


class Tokenizer:
    def __init__(self, pieces: Iterable[str]) -> None:
        self.vocabulary = pieces = Vocabulary.of(pieces)
        self._find = self.vocabulary.finder()
        self._longest_piece = max(map(len, pieces))
        self._meaningful = bytes(map(carries_meaning, pieces))

    @property
    def pieces(self) -> list[str]:
        """A new list each time, since a device should not hold one."""
        return list(self.vocabulary)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokenizer, (self.vocabulary,)  # another process hashes strings differently

    def describe(self) -> dict[str, Any]:
        return {"rules": RULES, "pieces": self.pieces}

    @classmethod
    def from_description(cls, description: Mapping[str, Any]) -> "Tokenizer":
        if description["rules"] != RULES:
            raise ModelError(f"unknown tokenizer {description['rules']!r}; upgrade edgesent")
        return cls(description["pieces"])

    def encode(self, text: str) -> Tokens:
        return Tokens(*self.encode_words(split_words(text)))

    def look_up(self, words: list[str]) -> list[int | None]:
        """The id of each word that is a piece."""
        return list(map(self._find, words))

    def encode_words(
        self, words: list[str], found: list[int | None] | None = None
    ) -> tuple[list[int], bool]:
        """`found` is what `look_up` gave, if the caller has it."""
        ids = []
        known_margin, meaningful = 0, self._meaningful
        for word, index in zip(words, found or map(self._find, words)):  # noqa: B905 - it is slow
            if index:
                ids.append(index)
                known_margin += meaningful[index]
                continue
            pieces = self._split_into_pieces(self._without_elongation(word))
            ids += pieces
            if carries_meaning(word):
                # Any word can be split into short subword pieces, so only long ones show that it
                # is known. We count bytes, since in some scripts one character is a syllable.
                known = pieces[0] != UNKNOWN and 3 * len(pieces) <= len(word.encode())
                known_margin += 1 if known else -1
        return ids, known_margin > 0

    def _without_elongation(self, word: str) -> str:
        """Read "goooood" as "good", and "baaaad" as "bad"."""
        if len(word) > MAX_WORD_LENGTH or not _ELONGATION.search(word):
            return word
        forms = (_ELONGATION.sub(letters, word) for letters in (r"\1\1", r"\1"))
        return next((form for form in forms if len(form) > 1 and self._find(form)), word)

    def _split_into_pieces(self, word: str) -> list[int]:
        """Greedy longest-match-first, as in BERT's WordPiece."""
        if len(word) > MAX_WORD_LENGTH:
            return [UNKNOWN]
        ids = []
        find, prefix = self._find, ""
        while word:
            for end in range(min(len(word), self._longest_piece), 0, -1):
                if index := find(prefix + word[:end]):
                    break
            else:
                return [UNKNOWN]
            ids.append(index)
            word, prefix = word[end:], CONTINUATION
        return ids
