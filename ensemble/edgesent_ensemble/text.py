"""From a text as people wrote it to the words that the members read."""

import html
import io
import logging
import re
from collections.abc import Callable, Sequence
from tempfile import TemporaryDirectory
from typing import NamedTuple

from edgesent.tokenizer import split_words
from edgesent_ensemble.settings import Recipe

_MARKUP_OR_LINK = re.compile(r"</?[A-Za-z][^<>]{0,200}>|(?:https?://|www\.)[!-~]+")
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


def language_of(texts: Sequence[str]) -> str:
    sample = "".join(text[:200] for text in texts[:: len(texts) // 2000 + 1])
    return "zh" if len(_CHINESE.findall(sample)) > sum(map(str.isalpha, sample)) / 4 else "en"


class Preparer:
    def __init__(self, recipe: Recipe) -> None:
        self._most = recipe.most_words
        self._stop_words = set(_STOP_WORDS[recipe.language or "en"].split())
        self._split = _jieba(recipe.dictionary) if recipe.language == "zh" else split_words

    def __call__(self, text: str) -> Document:
        cleaned = html.unescape(_MARKUP_OR_LINK.sub(" ", text))
        words = [word for word in self._split(cleaned) if word not in self._stop_words]
        return Document(cleaned, both_ends(words, self._most))


def both_ends(words: list[str], most: int) -> list[str]:
    """A long text keeps its two ends, where the verdict mostly is."""
    return words if len(words) <= most else words[: most // 2] + words[-most // 2 :]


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
        return [word.lower() for word in words if word.strip()]

    return split
