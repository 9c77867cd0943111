import csv
import gzip
import io
import json
import logging

import pyarrow.parquet
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from edgesent import DataError
from edgesent.examples import Examples, read_examples, read_texts
from edgesent.labels import class_indices, name_classes
from edgesent.tables import ReadOptions
from edgesent.tables.folders import find_splits
from edgesent.tokenizer import is_blank
from edgesent_train.sources import load_test_examples

ROWS = [("good, really", "pos"), ("so slow", "neg"), ("NA", "neg"), ("very kind", "pos")]
CLEAN = Examples(*map(list, zip(*ROWS, strict=True)))


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(contents, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_examples(path, ReadOptions(**options))

    return read


TABLE = [("text", "label"), *ROWS]
VARIANTS = {
    "plain": as_csv(TABLE, lineterminator="\n"),
    "semicolons": as_csv(TABLE, delimiter=";"),
    "tabs": as_csv(TABLE, delimiter="\t"),
    "carriage returns": as_csv(TABLE, lineterminator="\r"),
    "byte order mark": "\ufeff" + as_csv(TABLE, quoting=csv.QUOTE_ALL),
    "UTF-16": as_csv(TABLE, delimiter="\t").encode("utf-16"),
    "letter case": as_csv([(" Review", "SENTIMENT "), *ROWS]),
    "title": "Feedback, March\n\n" + as_csv(TABLE),
    "padded title": "Feedback;\n;\n" + as_csv(TABLE, delimiter=";"),
    "empty rows": as_csv([*TABLE[:2], (), ("", ""), *TABLE[2:], ()]),
    "empty last column": as_csv([(*row, "") for row in TABLE]),
    "repeated header": as_csv([*TABLE[:3], TABLE[0], *TABLE[3:]]),
    "joined exports": as_csv(TABLE[:3]) + "\ufeff" + as_csv([TABLE[0], *TABLE[3:]]),
    "a year as a name": as_csv([("text", "label", "2024"), *ROWS]),
    "wide title": as_csv([("Exported", "in March"), ("Review", "Verdict"), *ROWS]),
    "ids under a usual name": as_csv(
        [("Message", "Message Body", "label"), *((f"m{i}", *row) for i, row in enumerate(ROWS))]
    ),
    "pandas's names": as_csv([("", 0, 1), *((at, *row) for at, row in enumerate(ROWS))]),
    "a separator hint": "sep=;\n" + as_csv(TABLE, delimiter=";"),
    "no header": as_csv(ROWS),
    "other names": as_csv([("Bewertung", "Urteil"), *ROWS]),
    "label first, with ids": as_csv([(i or "id", b, a) for i, (a, b) in enumerate(TABLE)]),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_table_reads_the_same_however_it_was_saved(read, variant):
    assert read(VARIANTS[variant]) == CLEAN


def test_examples_know_their_rows_as_a_spreadsheet_numbers_them(read):
    examples = read('Feedback\n\ntext,label\n"one\r\ntwo",1\n,0\n\nthree,0\nfour,1\n')
    assert examples.row_numbers == [4, 7, 8]
    assert examples.select([2, 0]).row_numbers == [8, 4]


def test_gzipped_json_lines_read_like_csv(read):
    lines = "\n\n".join(json.dumps({"Text": text, "label": label}) for text, label in ROWS)
    assert read(gzip.compress(lines.encode()), "DATA.JSONL.GZ") == CLEAN


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for down, row in enumerate(rows):
                sheet.write_row(down, 0, row)
    return path


def test_a_workbook_reads_like_csv(tmp_path):
    rows = [("Feedback, March",), (), *TABLE[:3], (), *TABLE[3:]]
    path = write_workbook(tmp_path / "a.xlsx", Empty=[], March=rows)
    assert read_examples(path, ReadOptions()) == CLEAN


def test_one_of_several_sheets_must_be_named(tmp_path):
    may = [TABLE[0], ("one\r\ntwo", 5.0)]
    path = write_workbook(tmp_path / "a.xlsx", March=TABLE, May=may)
    with pytest.raises(DataError, match=r"'March', 'May'.*--sheet"):
        read_examples(path, ReadOptions())
    assert read_examples(path, ReadOptions(sheet="may")) == Examples(["one\r\ntwo"], ["5"])


def test_parquet_reads_like_csv(tmp_path):
    table = pyarrow.table({"Review": [*CLEAN.texts, None], "label": [*CLEAN.labels, "pos"]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    assert read_examples(tmp_path / "a.parquet", ReadOptions()) == CLEAN


def test_a_folder_holds_a_class(tmp_path):
    files = {"bus/1.txt": "late\n", "train/1.TXT": "\ufeffon time", "bus/.x": "", "bus/a.png": ""}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    expected = Examples(["late", "on time"], ["bus", "train"])
    assert load_test_examples(str(tmp_path), ReadOptions()) == expected


PROSE = ["Good, really", "Slow; cold, too", "null", "Fine, thanks", "Bad, sorry"]


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.txt", "\r\n".join(PROSE)),
        ("a.csv", "\n".join(PROSE)),
        ("a.csv", "\n".join(["Comments", *PROSE])),
        ("a.csv", "\n".join(["Body", *PROSE])),
        ("a.csv", as_csv([("Feedback",), (), ("Text",), *zip(PROSE)])),
        ("a.txt", "".join(f"{n}\t-{n}.5\t{text}\n" for n, text in enumerate(PROSE))),
    ],
)
def test_a_list_of_texts_is_never_cut_at_its_commas(tmp_path, name, contents):
    (tmp_path / name).write_text(contents, newline="")
    assert read_texts(tmp_path / name, ReadOptions()) == PROSE


TICKETS = [f"the parcel was {word}" for word in ("late", "torn", "wet", "fine", "lost")]


def lines_of(form, texts=TICKETS):
    return "".join(form.format(n=n, text=text) + "\n" for n, text in enumerate(texts))


@pytest.mark.parametrize(
    ("name", "contents", "texts"),
    [
        ("a.csv", lines_of("T-{n},{text}"), TICKETS),
        ("a.csv", "id,comment,2024\n" + lines_of("{n},{text},{n}"), TICKETS),
        ("a.csv", "9,so so,,,\n" + lines_of("{n},{text},a,b,c"), ["so so", *TICKETS]),
        ("a.csv", "Body,Channel,Type\n" + lines_of("{text},Tweet,Feedback"), TICKETS),
        ("a.csv", "text\ngood one\ncomment\nbad one", ["good one", "comment", "bad one"]),
        (
            "a.txt",
            "Thanks, all\nFeedback, as asked\nOk",
            ["Thanks, all", "Feedback, as asked", "Ok"],
        ),
        ("a.txt", "很好,很满意\n太小,不推荐\n", ["很好,很满意", "太小,不推荐"]),
        ("a.csv", 'stars,text\n3,"Problems:\n1, too slow"\n', ["Problems:\n1, too slow"]),
        ("a.csv", '"id","text"\n"1","a 5" screen"\n', ['a 5" screen']),
    ],
)
def test_no_row_is_taken_for_a_title_or_a_header(tmp_path, name, contents, texts):
    (tmp_path / name).write_text(contents, "utf-8")
    assert read_texts(tmp_path / name, ReadOptions()) == texts


def test_the_user_can_overrule_a_guess(read):
    contents = "a|b good,x\nc|d bad,y\ne|f fine,y\n"
    options = {"delimiter": ",", "has_header": False, "text_column": "1"}
    assert read(contents, **options).labels == ["x", "y", "y"]


def test_another_encoding_is_read_when_named(read):
    contents = "text,label\ntrès bon,1\n".encode("cp1252")
    with pytest.raises(DataError, match="--encoding"):
        read(contents)
    assert read(contents, encoding="cp1252").texts == ["très bon"]


def test_rows_left_out_are_counted(read, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("edgesent"), "propagate", True)
    caplog.set_level(logging.INFO, "edgesent")
    assert len(read(f"text,label\ngood,1\n ,1\n,0\nbad,#N/A\n{'x' * 2**21},0\n")) == 1
    assert "2 with no text; left out 1 with no label; left out 1 of over 50,000" in caplog.text


@pytest.mark.parametrize(
    ("delimiter", "texts"),
    [
        ("\t", ['"Best film ever', "dull", 'a screen of 12"', "fine"]),
        ("\t", ['"Best" is not the word', "dull"]),
        (",", ["dull", '"Best" is not the word', '"never closed', "fine"]),
    ],
)
def test_stray_quotes_are_text(read, delimiter, texts):
    lines = [f"{text}{delimiter}{number % 2}\n" for number, text in enumerate(texts)]
    assert read(f"text{delimiter}label\n" + "".join(lines)).texts == texts


def test_a_sheet_sorted_by_label_is_judged_by_all_its_rows(read):
    rows = [(f"text number {n}", n // 300, n % 2) for n in range(600)]
    assert set(read(as_csv([("Body", "Liked"), *(row[:2] for row in rows)])).labels) == {"0", "1"}
    with pytest.raises(DataError, match="--label-column"):
        read(as_csv([("Body", "Liked", "Verified"), *rows]))


@pytest.mark.parametrize(
    ("contents", "name", "options", "cause"),
    [
        ("", "a.csv", {}, "no rows"),
        ("text,label\n", "a.csv", {}, "no rows"),
        ("text,label\ngood,1\nbad, very bad,0\n", "a.csv", {}, "line 3: 3 cells"),
        ('text,label\ngood,1\n"so" bad, very,0\nfine,1\n', "a.csv", {}, "line 3: a quote"),
        ('text,label\ngood,1\n"bad,1\nfine,1\nall 12",0\n', "a.csv", {}, "line 3: a quote"),
        ("Text,Category,Sentiment label\na,x,1\nb,y,0\n", "a.csv", {}, "--label-column"),
        ('text,label\nok,pos\n"bad,neg\nsad,neg\nall 12",pos\n', "a.csv", {}, "line 3: a quote"),
        ('{"text": "a", "label": 1}\n7\n', "a.jsonl", {}, "line 2: not a JSON object"),
        ("text,label\ngood,1\n", "a.csv", {"label_column": "stars"}, "no column 'stars'"),
        ("text,label\ngood,1\n", "a.csv", {"encoding": "runes"}, "not an encoding"),
        ("text,label\ngood,1\n", "a.csv.gz", {}, "cannot read"),
        ('id,text\n1,"great\n2,awful\n3,is 5"\n4,fine\n', "a.csv", {}, "line 2: a quote"),
        ("text,label\ngood,1\n".encode("utf-16-le"), "a.csv", {}, "--encoding"),
        ("Visit,Body,label\nit was so so,it is ok,1\n", "a.csv", {}, "--text-column"),
        ("Comment,Product Category,Mood\na,x,pos\nb,y,neg\n", "a.csv", {}, "--label-column"),
        ("text,label\ngood,1\n", "a.doc", {}, "kind of file"),
        ("text,label\ngood,1\n", "a.xlsx", {}, "not an .xlsx workbook"),
        ("text,label\ngood,1\n", "a.parquet", {}, "not a Parquet file"),
        ("".join(f"{n}\t{n / 7}\tso so {n}\n" for n in range(50)), "a.txt", {}, "not classes"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(read, contents, name, options, cause):
    with pytest.raises(DataError, match=cause):
        read(contents, name, **options)


cells = st.text(st.sampled_from("ab ,;|\t\"'\n\r好"), min_size=1).filter(
    lambda text: not is_blank(text) and text[0] not in " '"
)


@given(st.lists(st.tuples(cells, st.sampled_from("01")), min_size=1), st.sampled_from(",;\t|"))
def test_any_written_table_is_read_back(read, rows, delimiter):
    examples = read(as_csv([("text", "label"), *rows], delimiter=delimiter))
    assert list(zip(examples.texts, examples.labels, strict=True)) == rows


@given(
    st.binary() | st.text('ab1,;"\n{}[]: ').map(str.encode),
    st.sampled_from(["a.csv", "a.jsonl", "a.json"]),
)
def test_any_bytes_give_rows_or_a_data_error(read, contents, name):
    try:
        examples = read(contents, name)
    except DataError:
        return
    assert len(examples.texts) == len(examples.labels) > 0


def test_only_exact_stems_are_splits(tmp_path):
    for name in ("train.jsonl.gz", "Validation.csv", "test-neutral.csv", "train.old.csv"):
        (tmp_path / name).touch()
    assert {k: v.name for k, v in find_splits(tmp_path).items()} == {
        "train": "train.jsonl.gz",
        "dev": "Validation.csv",
    }
    (tmp_path / "dev.csv").touch()
    with pytest.raises(DataError, match="both the dev split"):
        find_splits(tmp_path)


@pytest.mark.parametrize(
    ("labels", "classes", "indices"),
    [
        (["1", "0", "1.0"], ("negative", "positive"), [1, 0, 1]),
        (["POS", "neg", "Positive "], ("negative", "positive"), [1, 0, 1]),
        (["ｐｏｓ", "neg."], ("negative", "positive"), [1, 0]),
        (["pos", "positive", "pos", "neutral"], ("neutral", "pos"), [1, 1, 1, 0]),
        (["1", "-1"], ("negative", "positive"), [1, 0]),
        (["1", "-1", "0"], ("-1", "0", "1"), [2, 0, 1]),
        (["Praise", "bug", "praise ", "Praise"], ("bug", "Praise"), [1, 0, 1, 1]),
    ],
)
def test_spellings_of_a_label_are_one_class(labels, classes, indices):
    assert name_classes(labels) == classes
    assert class_indices(labels, classes) == indices


@pytest.mark.parametrize(
    ("labels", "cause"),
    [(["pos", "1"], "two classes"), ([f"0.{n}1" for n in range(200)], "not classes")],
)
def test_labels_that_cannot_be_learned_are_refused(labels, cause):
    with pytest.raises(DataError, match=cause):
        name_classes(labels)


@pytest.mark.parametrize("labels", [["pos", "neutral"], ["-1", "0", "1"]])
def test_neutral_is_not_taken_for_a_sentiment(labels):
    with pytest.raises(DataError, match="the model's are 'negative', 'positive'"):
        class_indices(labels, ("negative", "positive"))
