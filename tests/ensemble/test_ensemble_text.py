import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesent.errors import DataError
from edgesent_ensemble.settings import Recipe
from edgesent_ensemble.text import Preprocessor, clean, language_of, read_dictionary

SCRAPS = ["<", ">", "<br />", "<a ", "b=", '"', "&", "#", "9" * 5000, ";", "www.", " ", "好"]


def test_cleaning_keeps_negations_and_head_and_tail():
    preprocess = Preprocessor(Recipe(language="en", max_words=4))
    assert preprocess("It is <b>not</b> the best &amp; https://a.example/x").words == [
        "not",
        "best",
        "&",
    ]
    assert preprocess("one two three four five six").words == ["one", "two", "five", "six"]


def test_chinese_is_cut_with_the_users_words_and_leaves_no_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    text = "云朵酥的包装不好[泪]"
    assert (language_of([text]), language_of(["Not good"])) == ("zh", "en")
    words = Preprocessor(Recipe(language="zh", dictionary=("云朵酥 99",)))(text).words
    assert (words, list(tmp_path.iterdir())) == (["云朵酥", "包装", "不好", "[泪]"], [])


@pytest.mark.parametrize(
    "text",
    [
        "Awww...loved it",
        "cheap&nothing works",
        "cheap&nothing; works",
        "price <a dollar and it is not good, 3 > 2",
        f"&#{'1' * 5000};",
    ],
    ids=range(5),
)
def test_what_only_looks_like_markup_stays(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("""<A HREF="http://a.example/?x=1" class='b c' id=d>bad</A><br/>""", ["bad"]),
        ("it&#39;s &quot;ok&#x22;", ["it's", '"ok"']),
        ("看www.a.example/x很好", ["看", "很好"]),
        ("http://a.example/x[泪]", ["[泪]"]),
    ],
)
def test_only_markup_and_links_are_removed(text, left):
    assert clean(text).split() == left


@given(st.lists(st.sampled_from(SCRAPS) | st.text(max_size=3), max_size=20))
def test_broken_markup_does_not_remove_a_later_sentence(scraps):
    assert clean("".join(scraps) + " . 不 not good").endswith(" . 不 not good")


def test_markup_does_not_decide_the_language():
    assert language_of(['<div class="comment"><span>不好</span> http://a.example/x</div>']) == "zh"


@pytest.mark.parametrize(
    ("text", "is_readable"),
    [
        ("good", True),
        ("it is a good but plodding, overlong tale", True),
        ("очень плохо!!!", False),
        ("good плохо", False),
        ("!!! 2", False),
        ("it is the", False),
    ],
)
def test_stop_words_make_a_text_readable_and_punctuation_does_not(text, is_readable):
    document = Preprocessor(Recipe(language="en"))(text)
    assert document.is_readable({"good", "but", "!", "2"}) == is_readable


@pytest.mark.parametrize(
    "line", ["云朵酥 99 nz", "云朵酥\t99\tnz", " 云朵酥,99,NZ,", "云朵酥  99 nz"]
)
def test_a_dictionary_may_have_any_separator(tmp_path, line):
    (path := tmp_path / "words.txt").write_text(f"{line}\r\n\r\n蛋黄酥", "utf-8-sig")
    assert read_dictionary(path) == ("云朵酥 99 nz", "", "蛋黄酥")


def test_two_words_on_a_dictionarys_line_are_refused(tmp_path):
    (path := tmp_path / "words.txt").write_text("云朵酥\n凤梨酥，蛋黄酥", "utf-8")
    with pytest.raises(DataError, match="line 2"):
        read_dictionary(path)
