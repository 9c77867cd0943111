"""The language that a caller states."""

import re

from edgesent.errors import RequestError

_TAG = re.compile(r"([a-z]{2,3})(?:[-_][!-~]{1,32})?")


def check_language(language: object) -> str | None:
    """The language of a tag such as de, pt-BR or zh_TW. None means that it is to be identified."""
    if language in (None, "", "auto"):
        return None
    if isinstance(language, str) and (tag := _TAG.fullmatch(language.lower())):
        return tag[1]
    raise RequestError("bad_request", 'language must be a code such as "de" or "pt-BR"')
