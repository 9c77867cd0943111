"""A quick test that most texts in the first language pass, and hardly any others.

A word's lead is its score for that language less its score for the best rival. The sum over a text
is about the least by which the language wins.
"""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from edgesent.languages import UNITS_PER_NAT, Identifier, table

_MIN_LEAD, _RARE_WORD, _FOREIGN_WORD = UNITS_PER_NAT, -UNITS_PER_NAT // 2, -4 * UNITS_PER_NAT
# Among so many unexpected languages, one comes close on almost any word.
_HANDICAP_OF_UNEXPECTED = UNITS_PER_NAT
# The high bits of a sum count its foreign words. One may be a dish; two may be a sentence.
_MAX_SUM, _ONE_FOREIGN = 1 << 15, 1 << 16
_WORDS_AT_ONCE = 2048


class FirstLanguageTest:
    def __init__(self, identifier: Identifier, pieces: Iterable[str]) -> None:
        """`pieces` are those of the first language's model. Their ids save a second look-up."""
        self._expected = list(identifier.columns.values())
        self._by_id: list[int] = []
        remaining = iter(pieces)
        while words := list(islice(remaining, _WORDS_AT_ONCE)):
            self._by_id.extend(self._leads(words))
        common = table().common_words()
        leads = zip(common, self._leads(common), strict=True)
        self._foreign = {word: lead for word, lead in leads if lead > _MAX_SUM}

    def passes(self, words: Sequence[str], ids: Sequence[int | None]) -> bool:
        total, by_id = 0, self._by_id
        for at, index in enumerate(ids):
            total += by_id[index] if index else self._foreign.get(words[at], _RARE_WORD)
        return _MIN_LEAD < total < _MAX_SUM or _MIN_LEAD < total - _ONE_FOREIGN < _MAX_SUM

    def _leads(self, words: Sequence[str]) -> list[int]:
        scores = table().rows(words).astype(np.int32)
        rivals = scores - _HANDICAP_OF_UNEXPECTED
        rivals[:, self._expected] += _HANDICAP_OF_UNEXPECTED
        rivals[:, self._expected[0]] = 0
        leads = scores[:, self._expected[0]] - rivals.max(axis=1)
        return list((leads + _ONE_FOREIGN * (leads <= _FOREIGN_WORD)).tolist())
