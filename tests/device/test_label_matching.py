import numpy as np
import pytest

from edgesent import DataError, Prediction
from edgesent.evaluation import evaluate_predictions
from edgesent.label_matching import match_labels
from edgesent.labels import FOUR_SENTIMENTS, SENTIMENTS

NAMES = dict(zip("-0+m", FOUR_SENTIMENTS, strict=True))


@pytest.mark.parametrize(
    ("labels", "meanings"),
    [
        (["0", "1"], "-+"),
        (["1.0", "-1.0"], "+-"),
        (["-1", "0", "+1"], "-0+"),
        (["0", "1", "2"], "-0+"),
        (["0", "4"], "-+"),
        (["NEG", "Neutral", "very positive", "mixed."], "-0+m"),
        (["1", "2", "3", "4", "5"], "--0++"),
        (["5", "1.5", "3,0"], "+-0"),
        (["1 star", "3 Stars", "4/5", "2 out of 5"], "-0+-"),
        (["★☆☆☆☆", "★★★☆☆", "⭐⭐⭐⭐"], "-0+"),
    ],
)
def test_labels_as_people_write_them(labels, meanings):
    match = match_labels(labels, FOUR_SENTIMENTS)
    assert [match.labels[at] for at in match.truth] == [NAMES[sign] for sign in meanings]
    assert any("Read the labels" in note for note in match.notes)


@pytest.mark.parametrize(
    "labels", [["1", "2"], ["1", "2", "3"], ["1", "2", "3", "4"], ["1", "5", "10"], ["yes", "no"]]
)
def test_ambiguous_labels_are_refused_with_a_remedy(labels):
    with pytest.raises(DataError, match="stars from 1 to 5"):
        match_labels(labels, FOUR_SENTIMENTS)


def test_a_model_of_stars_keeps_them():
    match = match_labels(["5", "1"], tuple("12345"))
    assert (list(match.truth), match.notes) == ([4, 0], ())


def test_a_two_label_model_leaves_out_neutral_rows_and_says_so():
    match = match_labels(["positive", "neutral", "negative"], SENTIMENTS)
    assert (match.rows, list(match.truth)) == ([0, 2], [1, 0])
    assert "left out (1 of 3)" in match.notes[0]


def test_two_label_data_is_compared_by_polarity():
    rows = np.array([[0.3, 0.6, 0.1, 0], [0.1, 0, 0.2, 0.7], [0.8, 0, 0.2, 0]])
    scores = [dict(zip(FOUR_SENTIMENTS, row, strict=True)) for row in rows]
    predictions = [Prediction(max(s, key=s.get), max(s.values()), s, False) for s in scores]
    match = match_labels(["negative", "positive", "positive"], FOUR_SENTIMENTS)
    result = evaluate_predictions("m", predictions, match)
    assert result.confusion == [[1, 0], [1, 1]]
    assert result.other_answers == {"neutral": 1, "mixed": 1}
    assert "Compared by polarity" in result.notes[0]
