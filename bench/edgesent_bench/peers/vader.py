"""VADER (Hutto and Gilbert, 2014): the English word list, with rules, that people try first."""

from pathlib import Path

import numpy as np
from vaderSentiment import vaderSentiment as vader

from edgesent.examples import Examples
from edgesent.metrics import softmax
from edgesent_bench.results.benchmark import Description
from edgesent_bench.timing.candidates import Candidate, Predictor

_LABELS = ("negative", "neutral", "positive")
# Its authors call a text neutral if its compound score is nearer to zero than this.
_NEUTRAL_BAND = 0.05


def make(_: Examples, folder: Path) -> Candidate:
    size = sum(file.stat().st_size for file in Path(vader.__file__).parent.glob("*lexicon.txt"))
    description = Description(name="VADER", route="vader", bytes=size)
    # Its time grows with the square of a text's length.
    return Candidate(description, folder, _LABELS, reads_long_texts=False)


def load(_: Candidate) -> Predictor:
    polarity_scores = vader.SentimentIntensityAnalyzer().polarity_scores

    def logits(text: str) -> list[float]:
        compound = polarity_scores(text)["compound"]
        return [-compound, _NEUTRAL_BAND, compound]

    return Predictor(
        lambda text: _LABELS[(row := logits(text)).index(max(row))],
        lambda text: softmax(np.array([logits(text)]))[0].tolist(),
        vader.SentiText,
    )
