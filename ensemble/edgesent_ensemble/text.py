"""From a text as people wrote it to the words that the members read."""

import html
import html.entities
import io
import logging
import re
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from edgesent.errors import DataError
from edgesent.tokenizer import carries_meaning, is_blank, split_words
from edgesent_ensemble.settings import Recipe

_ATTRIBUTE = r"""\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+)"""
_TAG = rf"</?[a-z][a-z0-9:-]*(?:{_ATTRIBUTE})*\s*/?>"
# A bracket ends a link, since Weibo puts an emoticon straight after one.
_LINK = r"(?:https?://|(?<![a-z])www\.(?=\w))[^][<>\s\x7f-\U0010ffff]+"
_MARKUP_OR_LINK = re.compile(f"{_TAG}|{_LINK}", re.IGNORECASE | re.ASCII)
_ENTITY = re.compile(r"&(#[0-9]{1,7};|#[xX][0-9A-Fa-f]{1,6};|\w{2,31};)")
_DICTIONARY_LINE = re.compile(
    r"([^\s,，;]+)(?:[\s,，;]+([0-9]+))?(?:[\s,，;]+([A-Za-z]+))?[\s,，;]*"
)
_CHINESE = re.compile("[\u3400-\u9fff]")
# Weibo writes an emoticon as [哈哈].
_EMOTICON = re.compile(r"(\[[^][\s]{1,8}\])")
# Short on purpose: the usual lists drop "not", "but", "too", 不 and even 好.
_STOP_WORDS = {
    "en": "a an the and of to in on at by for with from as is are was were be been am 's it its "
    "this that these those there he she his her him they their them who which , . \" ' ( ) - / :",
    "zh": "的 地 得 之 与 及 或 在 于 把 被 从 向 他 她 它 他们 她们 "
    "这 那 ， 。 、 ： “ ” （ ） , . : /",
}


class Document(NamedTuple):
    text: str
    """Cleaned, and whole."""
    words: list[str]
    stop_words: int
    """How many were left out, not counting punctuation."""

    def is_readable(self, known: Container[str]) -> bool:
        """As on the device: known words must outnumber unknown ones. Punctuation is neither."""
        votes = [word in known for word in self.words if carries_meaning(word.lstrip("[") or word)]
        return any(votes) and sum(votes) + self.stop_words > len(votes) - sum(votes)


def clean(text: str) -> str:
    return _ENTITY.sub(_character_of, _MARKUP_OR_LINK.sub(" ", text))


def _character_of(entity: re.Match[str]) -> str:
    """Given all of a text, `html.unescape` would find "&not" in "cheap&nothing works"."""
    if entity[1].startswith("#"):
        return html.unescape(entity[0])
    return html.entities.html5.get(entity[1], entity[0])


def read_dictionary(path: Path) -> tuple[str, ...]:
    """Its lines as jieba wants them, since it takes any other separator for part of the word."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeError:
        raise DataError(f"{path} is not UTF-8 text") from None
    for number, line in enumerate(lines, start=1):
        if fields := _DICTIONARY_LINE.fullmatch(line.strip()):
            word, frequency, tag = fields.groups("")
            lines[number - 1] = " ".join(filter(None, (word, frequency, tag.lower())))
        elif line.strip():
            raise DataError(
                f"{path}, line {number}: write one word, then at most its frequency and tag"
            )
    return tuple(lines)


def language_of(texts: Sequence[str]) -> str:
    sample = "".join(clean(text)[:200] for text in texts[:: len(texts) // 2000 + 1])
    return "zh" if len(_CHINESE.findall(sample)) > sum(map(str.isalpha, sample)) / 4 else "en"


class Preprocessor:
    def __init__(self, recipe: Recipe) -> None:
        self._max_words = recipe.max_words
        self._stop_words = set(_STOP_WORDS[recipe.language or "en"].split())
        self._split = _jieba(recipe.dictionary) if recipe.language == "zh" else split_words

    def __call__(self, text: str) -> Document:
        cleaned = clean(text)
        all_words = self._split(cleaned)
        words = [word for word in all_words if word not in self._stop_words]
        left_out = sum(word in self._stop_words and word.isalpha() for word in all_words)
        return Document(cleaned, head_and_tail(words, self._max_words), left_out)


def head_and_tail(words: list[str], max_length: int) -> list[str]:
    """Head-and-tail truncation (Sun et al., 2019): an opinion is mostly at the two ends."""
    if len(words) <= max_length:
        return words
    return words[: max_length // 2] + words[-max_length // 2 :]


def _jieba(dictionary: Sequence[str]) -> Callable[[str], list[str]]:
    import jieba

    jieba.setLogLevel(logging.WARNING)
    segmenter = jieba.Tokenizer()
    # Its default cache is in the shared temporary folder, and is read back with `marshal`.
    with TemporaryDirectory() as private:
        segmenter.tmp_dir = private
        segmenter.initialize()
    segmenter.load_userdict(io.StringIO("\n".join(dictionary)))

    def split(text: str) -> list[str]:
        words: list[str] = []
        for at, part in enumerate(_EMOTICON.split(text)):
            words += [part] if at % 2 else segmenter.lcut(part)
        return [word.lower() for word in words if not is_blank(word)]

    return split
