import csv
import datetime
import gzip
import json
import signal
import subprocess

import openpyxl
import pyarrow.parquet
import pytest

from support.corpora import write_json_lines
from support.tools import EDGESENT, wait_until

ADDED = ["sentiment", "confidence", "uncertain", "error"]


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


def test_markup_stays_text_in_a_workbook_which_is_never_scored_onto_itself(cli, score):
    out = score("text\n<r><t>a</t></r></is></c><c><f>1+1</f></c> & </r>\n", "out.xlsx")
    assert openpyxl.load_workbook(out).active["A2"].value.endswith("<f>1+1</f></c> & </r>")
    assert "would lose" in cli("predict", "--file", out, "--out", out, "--force").err


def test_json_keeps_its_types_and_its_late_keys(score, tmp_path):
    rows = [{"Text": "great", "id": 2**70, "tags": [2**70]}] * 300 + [{"text": "bad", "error": 1}]
    out = score(write_json_lines(tmp_path / "in.jsonl", rows), "out.jsonl.gz")
    first, *_, last = map(json.loads, gzip.decompress(out.read_bytes()).splitlines())
    assert first.items() >= (rows[0] | {"sentiment": "positive", "uncertain": False}).items()
    assert (last["Text"], last["error"], last["edgesent_error"]) == ("bad", 1, None)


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


def test_without_out_each_row_gets_a_line(cli, tmp_path):
    (tmp_path / "in.txt").write_text("great\n\nawful, really\n")
    lines = cli("predict", "--file", tmp_path / "in.txt").out.splitlines()
    assert [line.split()[0] for line in lines] == ["positive", "error:", "negative"]


def test_an_earlier_output_outlasts_a_refusal_and_a_late_fault(cli, tmp_path):
    (source := tmp_path / "in.csv").write_text("id,text\n" + "1,good\n" * 5000 + "2,bad, very\n")
    (out := tmp_path / "out.csv").write_text("mine")
    assert "--force" in cli("predict", "--file", source, "--out", out).err
    assert "line 5002" in cli("predict", "--file", source, "--out", out, "--force").err
    assert (out.read_text(), sorted(tmp_path.iterdir())) == ("mine", [source, out])


def test_being_terminated_leaves_nothing(tmp_path):
    (source := tmp_path / "in.txt").write_text("the food was good\n" * 2_000_000)
    with subprocess.Popen(
        [*EDGESENT, "predict", "--file", source, "--out", tmp_path / "o.csv"]
    ) as p:
        wait_until(lambda: any(f.stat().st_size for f in tmp_path.glob(".o.csv*")))
        p.send_signal(signal.SIGTERM)
    assert list(tmp_path.iterdir()) == [source]
