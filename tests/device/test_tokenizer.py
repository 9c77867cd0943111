import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesent import ModelError, tokenizer, vocabulary
from edgesent.tokenizer import PAD, RESERVED_PIECES, UNKNOWN, Tokenizer, is_blank, split_words

PIECES = [*RESERVED_PIECES, "play", "played", "##ing", "##i", "a", "##a", "!", "好", "👍", "7"]
SMALL = Tokenizer(PIECES)
any_text = st.text(st.characters(exclude_categories=()))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Fast, FRIENDLY service!", "fast , friendly service !"),
        ("don’t", "don 't"),
        ("i do n't", "i don 't"),
        ("the film 's 'star'", "the film 's ' star '"),
        ("great:) meh :-( :D <3", "great :) meh :-( :d <3"),
        ("price:(see list) size<30 note:people", "price : ( see list ) size < 30 note : people"),
        ("see HTTPS://example.com/awful?a=1 and www.example.org", "see http and http"),
        ("看http://example.com/a很好", "看 http 很 好"),
        ("awww. @Sad_Shop a@b", "awww . @ a @ b"),
        ("Crème brûlée", "creme brulee"),
        ("ＧＯＯＤ，𝐠𝐨𝐨𝐝", "good , good"),
        ("terriﬁc", "terrific"),
        ("房间很good", "房 间 很 good"),
        ("ok👍🏽❤️", "ok 👍 ❤"),
        ("\ufeffgo\u00adod\x00\tday\u00a0now", "good day now"),
        ("अच्छा है", "अच्छा है"),
        (unicodedata.normalize("NFD", "좋다 です"), "좋다 です"),
    ],
)
def test_words_are_split_and_folded(text, words):
    assert split_words(text) == words.split()


def test_the_longest_piece_wins():
    ids = SMALL.encode("Played playing plays!").ids
    assert [PIECES[i] for i in ids] == ["played", "play", "##ing", "[UNK]", "!"]


def test_an_elongated_word_reads_as_the_plain_word():
    words = Tokenizer([*RESERVED_PIECES, "good", "god", "bad", "really", "so"])
    assert words.encode("sooo reaaaallyyyy goooood baaaad") == words.encode("so really good bad")


def test_text_cannot_name_a_reserved_or_continuing_piece():
    assert set(SMALL.encode("[PAD] ##ing").ids) == {UNKNOWN}


def test_an_endless_word_is_one_unknown_token():
    assert SMALL.encode("a" * 50_000).ids == [UNKNOWN]


@pytest.mark.parametrize(
    ("text", "readable"),
    [
        ("play 7 ! ! !", True),
        ("playing", True),
        ("👍", True),
        ("好", True),
        ("! ! 7", False),
        ("aaaaa", False),
        ("play очень вкусно", False),
        ("😡", False),
    ],
)
def test_text_is_readable_when_known_words_outnumber_unknown(text, readable):
    assert SMALL.encode(text).readable is readable


def test_unknown_rules_are_refused():
    with pytest.raises(ModelError, match="upgrade"):
        Tokenizer.from_description({"rules": "wordpiece-99", "pieces": PIECES})


def test_every_character_is_at_most_one_word_and_the_folding_table_stays_small():
    assert max(len(split_words(chr(code))) for code in range(sys.maxunicode // 8)) == 1
    assert len(tokenizer._FOLDING) <= 8192


@given(any_text)
def test_any_text_gives_valid_ids_and_no_more_than_its_characters(text):
    ids = SMALL.encode(text).ids
    assert len(ids) <= len(text) + 2 * sum(map(text.count, "ﬀﬁﬂﬃﬄﬅﬆ"))
    assert all(PAD < i < len(PIECES) for i in ids)
    assert is_blank(text) == (not ids)


@given(any_text, any_text)
def test_a_line_break_keeps_two_texts_apart(first, second):
    assert split_words(f"{first}\n{second}") == split_words(first) + split_words(second)


@given(
    st.lists(st.text("abé好#", min_size=1, max_size=4), unique=True), st.text("abé好#", max_size=4)
)
def test_the_table_for_large_vocabularies_finds_what_a_dict_finds(pieces, other):
    find = vocabulary._HashTable(vocabulary.Vocabulary.of(pieces)).find
    ids = {piece: index for index, piece in enumerate(pieces)}
    assert [find(piece) for piece in (*pieces, other)] == [*ids.values(), ids.get(other)]
