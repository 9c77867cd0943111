"""What the console knows of each language. To add one, add its TOML file to this folder."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib import resources

DEFAULT_LANGUAGE = "en"

_ACCENTS = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Language:
    name: str
    own_name: str
    months: list[str]
    """Each month's spellings. As in `words` and `themes`, they are separated by spaces."""
    form: dict[str, str]
    """The sentences of the visitors' form."""
    head_comes_first: bool
    """Whether the main noun leads its phrase, as in "máquina expendedora"."""
    has_spaces: bool
    words: dict[str, str]
    """Words by their class. `*` stands for any letters, and `?` for one."""
    themes: dict[str, str]
    """The words that point to each of the themes that all languages share."""


@cache
def languages() -> dict[str, Language]:
    """By ISO 639-1 code."""
    files = sorted(resources.files(__package__).iterdir(), key=lambda file: file.name)
    return {
        file.name.removesuffix(".toml"): Language(**tomllib.loads(file.read_text("utf-8")))
        for file in files
        if file.name.endswith(".toml")
    }


def language_name(code: str) -> str:
    return languages()[code].name if code in languages() else code or "Not known"


def fold(text: str) -> str:
    """Without capitals and accents, for comparing."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.replace("’", "'")).casefold())
