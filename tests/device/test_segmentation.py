import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesent.segmentation import MAX_SHORT_CHARACTERS, Span, cuts, passages, sentences
from edgesent.tokenizer import is_blank

fragments = st.sampled_from(
    ["word", "Word", " ", " ", ".", "!", "\n", "。", "\u200b", ",", "x" * 150]
)
texts = st.lists(fragments | st.text(max_size=3), max_size=60).map("".join)


@pytest.mark.parametrize(
    "expected",
    [
        ["Good coffee.", "Slow service!", "Why?"],
        ["It cost 4.50 at shop.example.org"],
        ["Dr. Lee saw me at 9 a.m. sharp.", "Mrs. Lee did not."],
        ['He said "no."', "We left."],
        ["Wow!!!", "Really..."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(expected):
    text = " ".join(expected)
    assert [span.of(text) for span in sentences(text)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Great view.Awful bed", ["Great view.", "Awful bed"]),
        ("Hello,\r\n\r\nThe tap\r\ndrips\r\nSam ", ["Hello,", "The tap\r\ndrips", "Sam"]),
        ("房间干净。隔音差！", ["房间干净。", "隔音差！"]),
    ],
)
def test_sentences_without_a_space_between(text, expected):
    assert [span.of(text) for span in sentences(text)] == expected


@pytest.mark.parametrize("split", [sentences, passages])
@given(text=texts)
def test_spans_are_short_in_order_and_leave_no_word_out(split, text):
    end = 0
    for span in split(text):
        assert end <= span.start < span.end <= span.start + MAX_SHORT_CHARACTERS
        assert is_blank(text[end : span.start])
        assert not is_blank(span.of(text))
        end = span.end
    assert is_blank(text[end:])


def test_cuts_know_where_a_clause_ends():
    text = "Nice room, it's 1,000 m away but fine"
    found = {cut.right.of(text): cut.between_clauses for cut in cuts(text, Span(0, len(text)))}
    assert [right for right, between in found.items() if between] == [text[11:], "but fine"]
    assert len(found) == text.count(" ")
