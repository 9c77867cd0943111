"""One teacher for every language but English. It learns the four labels mostly from English rows.

Its encoder gives a sentence and its translation the same vector (Reimers and Gurevych 2020),
so what it learns in one language holds in the others.
"""

from collections.abc import Mapping
from pathlib import Path

from recipes.composition import Composer
from recipes.feedback_data import written_feedback
from recipes.feedback_teacher import sample, tuned
from recipes.sources import Language, split

_ENCODER = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
_WRITTEN_ROWS = 11_000
_ENGLISH_QUOTAS = {
    "tweets": (400, 400, 400, 0),
    "hard": (200, 200, 200, 0),
    "restaurants": (300, 100, 300, 0),
    "mams": (0, 0, 0, 200),
    "oats": (100, 0, 100, 300),
}
_QUOTAS = {
    "m_absa": (100, 30, 80, 70),
    "semeval16_restaurants": (350, 60, 400, 60),
    "tweets_umsab": (400, 250, 400, 0),
    "shopping": (1300, 0, 1300, 0),
    "weibo": (400, 0, 400, 0),
    "written everyday": (400, 300, 400, 0),
}


def teacher_for(english: Language[str], others: Mapping[str, Language[str]], out: Path) -> Path:
    written = split(written_feedback(english), _WRITTEN_ROWS)[0]
    composer = Composer(written)
    composed = [make() for make in (composer.polite, composer.joined) for _ in range(250)]
    rows = written + english.reserved.spare(composed) + sample(english, _ENGLISH_QUOTAS)
    for language in others.values():
        rows += sample(language, _QUOTAS)
    # Long rows cost the most and teach the least. A Chinese character is three bytes.
    return tuned(_ENCODER, [row for row in rows if len(row[0].encode()) <= 220], out, 4e-5)
