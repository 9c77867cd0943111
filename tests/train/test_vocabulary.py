"""What a vocabulary learns, and what it must never hold."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesent.errors import DataError
from edgesent.tokenizer import Tokenizer, split_words
from edgesent_train.privacy import allowed_words
from edgesent_train.vocabulary import learn_vocabulary
from support.corpora import SENTIMENT_WORDS, make_reviews

REVIEWS = [row["text"] for row in make_reviews(SENTIMENT_WORDS, 300)]
MESSAGE = "my password is tarantula and it does not let me log in"
DIFFERENT = ["{} costs too much", "we liked {} yesterday", "who is {}"]


def in_different_texts(word):
    return [text.format(word) for text in DIFFERENT]


def words_of_both_routes(texts):
    pieces = learn_vocabulary(texts, 1000)
    return {piece.removeprefix("##") for piece in pieces} | allowed_words(map(split_words, texts))


@pytest.mark.parametrize(
    "rows",
    [
        ["tarantula " * 50],
        [MESSAGE] * 50,
        [MESSAGE, MESSAGE.upper(), f"{MESSAGE}!!"],
        [f"Ticket {number}: {MESSAGE}" for number in range(1000, 1050)],
        [f"{name} wrote: {MESSAGE}" for name in ("Ann", "Bo", "Cy", "Di", "Ed")],
        [MESSAGE, MESSAGE.replace("log in", "enter"), MESSAGE.replace("does not", "will never")],
        [
            MESSAGE,
            f"Nobody has answered since Monday, so here it is again. > {MESSAGE}",
            f"Please cancel the account and send back what we paid for May. > {MESSAGE}",
        ],
        in_different_texts("tarantula")[:2],
    ],
    ids=["one row", "copies", "retyped", "numbered", "signed", "edited", "quoted", "two texts"],
)
def test_a_secret_stays_out_of_the_vocabulary(rows):
    assert not [piece for piece in words_of_both_routes(REVIEWS + rows) if "ntu" in piece]


@pytest.mark.parametrize("number", ["07700900123", "ab12cd", "٠٧٧٠٠", "12"])
def test_a_digit_is_joined_to_nothing_however_common(number):
    pieces = words_of_both_routes(REVIEWS + in_different_texts(number))
    assert {len(piece) for piece in pieces if any(map(str.isdigit, piece))} == {1}


def test_a_word_of_three_different_texts_is_learned():
    texts = REVIEWS + in_different_texts("tarantula")
    assert "tarantula" in learn_vocabulary(texts, 1000)
    assert "tarantula" in allowed_words(map(split_words, texts))


def test_the_fixed_wording_of_a_form_does_not_make_its_texts_duplicates():
    form = "This message was sent through the contact form on our web site: {}"
    texts = [form.format(text) for text in REVIEWS + in_different_texts("tarantula")]
    assert {"tarantula", "awful", "contact"} <= set(learn_vocabulary(texts, 1000))


def test_a_smaller_vocabulary_is_the_start_of_a_larger_one():
    assert learn_vocabulary(REVIEWS, 40) == learn_vocabulary(REVIEWS, 100)[:40]


@given(st.lists(st.text("abcdefé好!", min_size=1, max_size=9), min_size=1, max_size=6))
def test_a_vocabulary_holds_its_common_words_whole(words):
    texts = [f"{' '.join(words)} {text}" for text in REVIEWS[:60]]
    tokenizer = Tokenizer(learn_vocabulary(texts, 1000))
    text = " ".join(words)
    assert [tokenizer.pieces[at] for at in tokenizer.encode(text).ids] == split_words(text)


def test_texts_that_are_all_alike_are_refused():
    with pytest.raises(DataError, match="too few different texts"):
        learn_vocabulary([MESSAGE] * 100, 1000)
