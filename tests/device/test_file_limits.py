"""Past a limit, a file is refused before it fills the memory."""

import gzip
import io
import tracemalloc
import zipfile

import openpyxl
import pyarrow.parquet
import pytest

from edgesent import DataError
from edgesent.examples import read_texts
from edgesent.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS, MAX_JSON_DEPTH, MAX_JSON_VALUES
from edgesent.tables import ReadOptions

MEGABYTE = b"a" * 10**6


def workbook(rows):
    """A workbook whose sheet holds this XML."""
    openpyxl.Workbook().save(empty := io.BytesIO())
    packed = io.BytesIO()
    with zipfile.ZipFile(empty) as old, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<sheetData>", b"<sheetData>" + rows))
    return packed.getvalue()


def text_row(text):
    return b'<row><c t="inlineStr"><is><t>' + text + b"</t></is></c></row>"


def parquet(indices, text):
    column = pyarrow.DictionaryArray.from_arrays(indices, [text])
    pyarrow.parquet.write_table(pyarrow.table({"text": column}), file := io.BytesIO())
    return file.getvalue()


def nested(depth):
    return b'{"text": "fine", "a": ' * depth + b"1" + b"}" * depth


TOO_LARGE = {
    "line.txt.gz": (lambda: gzip.compress(MEGABYTE) * 90, "line 1 has over 10,000,000"),
    "line.jsonl": (lambda: b'{"text": "' + MEGABYTE * 11, "line 1 has over 10,000,000"),
    "cell.csv": (lambda: b"id,text\n1," + MEGABYTE * 6, "line 2 has a cell of over"),
    "lines.csv": (lambda: b'id,text\n1,"' + (MEGABYTE + b"\n") * 6, "line 2 has a cell of over"),
    "cell.json.gz": (lambda: gzip.compress(b'["') + gzip.compress(MEGABYTE) * 90, "a cell of over"),
    "cell.xlsx": (lambda: workbook(text_row(MEGABYTE * 6)), "a cell of over"),
    "columns.csv": (lambda: b"text" + b",a" * 10**6, "5,000 columns"),
    "columns.jsonl": (lambda: b"".join(b'{"%d": 1}\n' % n for n in range(6000)), "5,000 columns"),
    "columns.xlsx": (lambda: workbook(b"<row>" + b"<c/>" * 10**6 + b"</row>"), "5,000 columns"),
    "deep.json": (lambda: b"[" * 10**6, "nested over 32"),
    "deep.jsonl": (lambda: nested(MAX_JSON_DEPTH + 1), "nested over 32"),
    "deeper.jsonl": (lambda: nested(10**5), "line 1"),
    "unpacked.csv.gz": (lambda: gzip.compress(b"a,1\n" * 10**6) * 500, "unpacks to over 100 MB"),
    "unpacked.xlsx": (lambda: workbook(text_row(MEGABYTE) * 101), "unpacks to over 100 MB"),
    "unpacked.parquet": (lambda: parquet([0] * 2000, "a" * 10**6), "unpacks to over 100 MB"),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_file_past_a_limit_is_refused_in_little_memory(tmp_path, name):
    contents, cause = TOO_LARGE[name]
    (tmp_path / name).write_bytes(contents())
    tracemalloc.start()
    try:
        with pytest.raises(DataError, match=cause):
            read_texts(tmp_path / name, ReadOptions())
        assert tracemalloc.get_traced_memory()[1] < 200 * 10**6
    finally:
        tracemalloc.stop()


def test_only_an_array_of_objects_may_have_any_number_of_values(tmp_path, monkeypatch):
    monkeypatch.setattr("edgesent.tables.json_document.MAX_JSON_VALUES", MAX_JSON_VALUES // 10**4)
    (path := tmp_path / "a.json").write_text(f"[{','.join(['{}'] * 500)}, {nested(1).decode()}]")
    assert read_texts(path, ReadOptions()) == ["fine"]
    path.write_text(str([1] * 500))
    with pytest.raises(DataError, match="array of objects"):
        read_texts(path, ReadOptions())


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("wide.csv", lambda: b"text" + b",a" * (MAX_COLUMNS - 1) + b"\nfine"),
        ("long.csv", lambda: b"text,note\nfine," + b"a" * MAX_CELL_CHARACTERS),
        ("deep.json", lambda: nested(MAX_JSON_DEPTH)),
        ("deep.jsonl", lambda: nested(MAX_JSON_DEPTH)),
    ],
)
def test_a_file_at_a_limit_is_read(tmp_path, name, contents):
    (tmp_path / name).write_bytes(contents())
    assert read_texts(tmp_path / name, ReadOptions()) == ["fine"]
