import csv
import datetime
import gzip
import json
from pathlib import Path

import openpyxl
import pandas
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesent.examples import read_texts
from edgesent.tables import ReadOptions, Row, Table
from edgesent.tables.registry import open_table, write_table
from support.corpora import write_json_lines

EXPORTS = Path(__file__).with_name("exports")
ADDED = ["sentiment", "confidence", "uncertain", "error", "language"]


@pytest.fixture
def score(cli, tmp_path):
    def score(source, name, *options):
        if isinstance(source, str):
            (tmp_path / "in.csv").write_text(source, "utf-8", newline="")
            source = tmp_path / "in.csv"
        done = cli("predict", "--file", source, "--out", tmp_path / name, *options)
        assert done.status == 0, done.err
        return tmp_path / name

    return score


def rows_of(path, **dialect):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **dialect))


def test_every_row_and_column_stays_in_order(score, classifier):
    source = 'id,Comment,note\n007,We loved it, x \n008,,"a\r\nb"\n009,NA,\n010,Awful,\n'
    head, *rows = rows_of(score(source, "out.csv"))
    assert head == ["id", "Comment", "note", *ADDED]
    assert [row[:3] for row in rows[:2]] == [["007", "We loved it", " x "], ["008", "", "a\r\nb"]]
    assert [row[6] for row in rows] == ["", "text is empty", "", ""]
    expected = classifier.predict("Awful")
    assert rows[3][3:6] == ["negative", str(round(expected.confidence, 4)), "false"]


def test_a_users_column_is_not_overwritten(score):
    head, row = rows_of(score("text,Sentiment\nawful,mine\n", "out.csv"))
    assert (head[1:4], row[1:3]) == (
        ["Sentiment", "edgesent_sentiment", "confidence"],
        ["mine", "negative"],
    )


def test_semicolons_and_a_byte_order_mark_come_back(score):
    out = score("\ufeffid;text\n1;très bien, great\n", "out.csv")
    assert out.read_bytes().startswith("\ufeffid;text;sentiment".encode())
    assert rows_of(out, delimiter=";")[1][1] == "très bien, great"


def test_a_formula_stays_text(score):
    source = "text,=head,n\n=1+1,@SUM(A1),-3.5\n +cmd,-2+3,+44\n"
    cells = [row[:3] for row in rows_of(score(source, "out.csv"))]
    assert cells == [
        ["text", "'=head", "n"],
        ["'=1+1", "'@SUM(A1)", "-3.5"],
        ["' +cmd", "'-2+3", "+44"],
    ]
    cell = openpyxl.load_workbook(score(source, "out.xlsx")).active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_markup_stays_text_in_a_workbook(score):
    out = score("text\n<r><t>a</t></r></is></c><c><f>1+1</f></c> & </r>\n", "out.xlsx")
    assert openpyxl.load_workbook(out).active["A2"].value.endswith("<f>1+1</f></c> & </r>")


def test_json_keeps_its_types_and_its_late_keys(score, tmp_path):
    rows = [{"Text": "great", "id": 2**70, "tags": [2**70]}] * 300 + [{"text": "bad", "error": 1}]
    out = score(write_json_lines(tmp_path / "in.jsonl", rows), "out.jsonl.gz")
    first, *_, last = map(json.loads, gzip.decompress(out.read_bytes()).splitlines())
    assert first.items() >= (rows[0] | {"sentiment": "positive", "uncertain": False}).items()
    assert (last["text"], last["error"], last["edgesent_error"]) == ("bad", 1, None)


def test_parquet_and_workbooks_keep_their_types(score, tmp_path):
    day = datetime.datetime(2026, 3, 1, 9, 30)
    table = pyarrow.table({"day": [day, None], "n": [1, 2], "text": ["great", None]})
    pyarrow.parquet.write_table(table, tmp_path / "in.parquet")
    scored = pyarrow.parquet.read_table(score(tmp_path / "in.parquet", "out.parquet"))
    assert scored.select(table.column_names) == table
    assert scored["uncertain"].to_pylist() == [False, None]
    again = score(score(tmp_path / "in.parquet", "first.xlsx"), "second.xlsx")
    assert list(openpyxl.load_workbook(again).active.values)[1][:4] == (day, 1, "great", "positive")
    assert pyarrow.parquet.read_table(score(again, "last.parquet"))["n"].to_pylist() == ["1", "2"]


@pytest.mark.parametrize("form", ["parquet", "columns", "split", "index"])
@pytest.mark.parametrize("ids", [range(101, 103), range(2)])
def test_the_ids_in_an_index_of_pandas_are_kept(score, tmp_path, form, ids):
    frame = pandas.DataFrame({"text": ["great", "awful"]}, ids)
    source = tmp_path / ("in.parquet" if form == "parquet" else "in.json")
    frame.to_parquet(source) if form == "parquet" else frame.to_json(source, orient=form)
    scored = pandas.read_csv(score(source, "out.csv"))
    assert list(scored.get("index", [])) == (list(ids) if ids.start else [])


def test_without_out_each_row_gets_a_line(cli, tmp_path):
    (tmp_path / "in.txt").write_text("great\n\nawful, really\n")
    lines = cli("predict", "--file", tmp_path / "in.txt").out.splitlines()
    assert [line.split()[0] for line in lines] == ["positive", "error:", "negative"]


def test_an_earlier_output_is_kept_after_a_refusal_or_a_late_error(cli, tmp_path):
    (source := tmp_path / "in.csv").write_text("id,text\n" + "1,good\n" * 5000 + "2,bad, very\n")
    (out := tmp_path / "out.csv").write_text("mine")
    assert "--force" in cli("predict", "--file", source, "--out", out).err
    assert "line 5002" in cli("predict", "--file", source, "--out", out, "--force").err
    assert (out.read_text(), sorted(tmp_path.iterdir())) == ("mine", [source, out])


def test_cells_pass_through_and_our_own_output_scores_the_same(cli, tmp_path):
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    done = cli("predict", "--file", EXPORTS / "pass-through.csv", "--out", first)
    assert "put a ' before 9 cells" in done.err
    assert rows_of(first)[2][:4] == ["01234", "+442079460958", "'@visitor", "'=1+1"]
    assert read_texts(first, ReadOptions()) == ["- cold food", "@cafe loved it"]
    cli("predict", "--file", first, "--out", second)
    assert [row[:11] for row in rows_of(second)] == rows_of(first)
    assert all(row[6:11] == row[11:] for row in rows_of(second)[1:])


@given(st.lists(st.text("a1'=+-@ ,\"\n\t", max_size=5), min_size=1, max_size=4))
def test_a_written_cell_is_safe_and_a_second_copy_is_the_same(tmp_path, texts):
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    rows = (Row(at, ["yes", text]) for at, text in enumerate(texts))
    write_table(Table("test", ["label", "text"], rows), first)
    with open_table(first, ReadOptions()) as table:
        write_table(table, second)
    assert second.read_bytes() == first.read_bytes()
    assert not any(text.startswith(("=", "@", "-a", "+a")) for _, text in rows_of(first))


def test_the_header_comes_back_as_it_was(score):
    assert rows_of(score(", text ,n\n0,great,1\n", "out.csv"))[0][:3] == ["", " text ", "n"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_output_is_marked_as_utf8_so_that_the_same_options_read_it(score, tmp_path, encoding):
    (source := tmp_path / "in.csv").write_text("text\ntrès bon\n", encoding)
    out = score(source, "out.csv", "--encoding", encoding)
    assert out.read_text("utf-8").startswith("\ufefftext")
    assert read_texts(out, ReadOptions(encoding=encoding)) == ["très bon"]


def test_a_workbook_keeps_its_number_formats_and_says_what_it_loses(cli, score, tmp_path):
    done = cli("predict", "--file", EXPORTS / "formats.xlsx", "--out", tmp_path / "out.xlsx")
    assert "3 formulas have no stored value" in done.err
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"]
    assert (cell.value, cell.number_format) == (501, "00000")
    assert rows_of(score(EXPORTS / "formats.xlsx", "out.csv"))[1][0] == "00501"


def test_a_workbooks_cells_reach_csv_as_they_are_shown(score, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text", "zip", "day", "time"])
    book.active.append(["great", 5011234, datetime.date(2026, 3, 1), datetime.time(9, 30)])
    book.active["B2"].number_format = "00000\\-0000"
    book.save(source := tmp_path / "in.xlsx")
    assert rows_of(score(source, "out.csv"))[1][1:4] == ["00501-1234", "2026-03-01", "09:30:00"]


def test_a_json_array_comes_back_as_one_with_its_nesting(score, tmp_path):
    record = {"id": 2**70, "review": {"body": "great", "at": [1.5]}, "error": {"code": 0.1}}
    (source := tmp_path / "in.json").write_text(json.dumps([record, record]))
    first, _ = json.loads(score(source, "out.json").read_text())
    assert first.items() >= (record | {"sentiment": "positive", "edgesent_error": None}).items()
    assert rows_of(score(source, "out.csv"))[1][:4] == [str(2**70), "great", "[1.5]", "0.1"]


def test_parts_get_a_column(score, classifier):
    text = "The soup was lovely. The toilets were filthy."
    parts = classifier.parts(text)
    source = f"id,text\n1,{text}\n2,\n"
    head, row, empty = rows_of(score(source, "out.csv", "--parts"))
    assert (head[-1], empty[-1]) == ("parts", "")
    assert row[-1] == " | ".join(f"{p.label}: {text[p.start : p.end]}" for p in parts)
    record = json.loads(score(source, "out.jsonl", "--parts").read_text().splitlines()[0])
    assert [(p["start"], p["label"]) for p in record["parts"]] == [
        (p.start, p.label) for p in parts
    ]
    stored = pyarrow.parquet.read_table(score(source, "out.parquet", "--parts"))
    assert stored["parts"].to_pylist() == [row[-1], None]
