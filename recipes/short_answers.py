"""Ratings and non-answers in their many spellings, which no corpus holds enough of."""

import random

from recipes.composition import label_of
from recipes.sources import Labelled, written_phrases

# The scores that nearly everyone reads alike.
_SCALES = {
    5: {"negative": (0, 1, 1, 2), "neutral": (3,), "positive": (4, 5, 5)},
    10: {"negative": (0, 1, 2, 3, 4), "neutral": (5,), "positive": (8, 9, 10, 10)},
}
_ENDINGS = ("", "", "", ".", "!", "...")


def short_answers(count: int, background: list[Labelled], code: str = "en") -> list[Labelled]:
    """Some ratings stand beside one of the `background` texts."""
    chooser, phrases, rows = random.Random(0), written_phrases(code), []
    for _ in range(count):
        top = chooser.choice((5, 5, 10))
        label = chooser.choices(list(_SCALES[top]), (3, 1, 2))[0]
        score = chooser.choice(_SCALES[top][label])
        form = chooser.choice(
            ["{n}/{top}", *phrases["rating"], *["{n}*", *phrases["stars"]] * (top == 5)]
        )
        numbers = [phrases["number"][n] if "/" not in form else n for n in (score, top)]
        n, out_of = chooser.choice((numbers, [score, top]))
        text = chooser.choice(6 * ["{}"] + phrases["frame"]).format(form.format(n=n, top=out_of))
        other, other_label = chooser.choice(background)
        if chooser.random() < 0.3 and label_of([label, other_label]) == label:
            text = f"{text}. {other}"
        rows.append((text + chooser.choice(_ENDINGS), label))
    return rows + 12 * [(text + end, "neutral") for text in phrases["nothing"] for end in _ENDINGS]
