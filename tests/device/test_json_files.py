import json
import math

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesent import DataError
from edgesent.examples import read_examples, read_texts
from edgesent.tables import ReadOptions
from edgesent.tables.registry import open_table

TEXTS = ["The soup was lovely", "We waited an hour", "Très bon, we will return"]
RECORDS = [{"id": n, "text": text} for n, text in enumerate(TEXTS)]


@pytest.fixture
def read(tmp_path):
    def read(contents, name="a.json", **options):
        text = contents if isinstance(contents, str) else json.dumps(contents, indent=1)
        (tmp_path / name).write_text(text, "utf-8")
        return read_texts(tmp_path / name, ReadOptions(**options))

    return read


@pytest.mark.parametrize("orient", ["columns", "records", "index", "split", "table", "values"])
@pytest.mark.parametrize("index", [None, ["r-7", "r-8", "r-9"]])
def test_every_orientation_of_pandas_reads_the_same(tmp_path, orient, index):
    frame = pandas.DataFrame({"Meinung": TEXTS, "label": [1, 0, 1]}, index)
    frame.to_json(tmp_path / "a.json", orient=orient)
    examples = read_examples(tmp_path / "a.json", ReadOptions())
    assert (examples.texts, examples.labels) == (TEXTS, ["1", "0", "1"])


@pytest.mark.parametrize(
    "contents",
    [
        TEXTS,
        {"count": 3, "texts": TEXTS},
        dict(enumerate(TEXTS)),
        {"id": [1, 2, 3], "comment": TEXTS},
        {"message": "ok", "errors": [], "meta": {"page": 1}, "data": {"items": RECORDS}},
        {"hits": [{"_source": {"body": text}, "tags": [{"id": 1}]} for text in TEXTS]},
        {"feedback": {key: {"comment": text} for key, text in zip("abc", TEXTS, strict=True)}},
        {"range": "A1:B4", "values": [["id", "text"], *enumerate(TEXTS)]},
        "\ufeff" + json.dumps(RECORDS),
        "\r\n".join(map(json.dumps, RECORDS)),
    ],
)
def test_rows_are_found_as_services_write_them(read, contents):
    assert read(contents) == TEXTS


def test_a_null_in_place_of_an_object_is_a_row_with_no_text(read):
    assert read([{"review": None}, *({"review": {"body": text}} for text in TEXTS)]) == TEXTS


def test_half_an_emoji_does_not_stop_the_reading(read):
    assert read(json.dumps({"text": "so good \ud83d"}), "a.jsonl") == ["so good ?"]


@given(
    st.lists(st.sampled_from(["NaN", "-Infinity", '"', "\\", " ", "a"])).map("".join),
    st.integers(1, 20),
    st.sampled_from(["a.json", "a.jsonl"]),
)
def test_pythons_nan_is_an_empty_cell_but_not_inside_a_text(
    tmp_path, monkeypatch, text, size, name
):
    monkeypatch.setattr("edgesent.tables.json_document._CHUNK_CHARACTERS", size)
    record = {"a": math.nan, "text": text, "b": -math.inf}
    (tmp_path / name).write_text(json.dumps([record] if name == "a.json" else record))
    with open_table(tmp_path / name, ReadOptions()) as table:
        assert [row.cells for row in table.rows] == [["", text, "-Infinity"]]


@pytest.mark.parametrize("length", [0, 49_960, 200_000])
def test_json_lines_in_a_json_file_may_start_with_a_long_line(read, length):
    records = [{"padding": "x" * length} | record for record in RECORDS]
    assert read("\n".join(map(json.dumps, records))) == TEXTS


def test_one_record_is_one_row(read):
    assert read({"text": "fine", "tags": [{"name": "soup"}, {"name": "tea"}]}) == ["fine"]


def test_one_of_several_arrays_must_be_named(read):
    contents = {"tickets": RECORDS, "includes": {"users": [{"name": "Ann"}]}}
    with pytest.raises(DataError, match=r"--sheet.*'tickets', 'includes.users'"):
        read(contents)
    assert read(contents, sheet="tickets") == TEXTS


def test_an_array_inside_each_row_is_not_scored_as_a_text(read):
    contents = [{"shop": 1, "reviews": RECORDS[:2]}, {"shop": 2, "reviews": RECORDS[2:]}]
    with pytest.raises(DataError, match="--sheet"):
        read(contents)
    assert read(contents, sheet="reviews") == TEXTS


def test_a_dotted_path_names_a_nested_field(read):
    records = [
        {"review": {"body": text}, "answer": {"body": "Thank you for coming"}} for text in TEXTS
    ]
    with pytest.raises(DataError, match=r"'review.body'.*'answer.body'"):
        read(records)
    assert read(records, text_column="review.body") == TEXTS


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("[]", "no rows"),
        ("7", "no rows"),
        ('[{"text": "a"},', "not valid JSON"),
        ({"comments": TEXTS, "links": [{"rel": "the next page"}]}, "'comments' or in an array"),
        ({"comment": "fine", "tags": [{"name": "soup"}]}, "--sheet 'tags'"),
        ([{"id": 1, "comments": TEXTS}], "--text-column"),
        ('[{"text": "a"}, "b"]', "item 2"),
        ('[{"text": 1e99999999999999999999}]', "not valid JSON"),
        pytest.param(f'[{{"text": {"1" * 5000}}}]', "digits", id="long number"),
        ({"a": {"x": "so so"}, "b": {"x": "fine"}}, "which values are the rows"),
    ],
)
def test_a_bad_document_gets_a_message_that_names_the_cause(read, contents, cause):
    with pytest.raises(DataError, match=cause):
        read(contents)


keys = st.sampled_from(["text", "0", "1", "item", "columns", "data", "a.b", ""])
documents = st.recursive(
    st.none() | st.integers() | st.sampled_from(TEXTS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)


@given(documents)
def test_any_document_gives_texts_or_a_data_error(read, document):
    try:
        texts = read(json.dumps(document))
    except DataError:
        return
    assert all(isinstance(text, str) and text for text in texts)
