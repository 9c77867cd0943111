"""Which columns and which header are found in exports and forms."""

from pathlib import Path

import pytest

from edgesent import DataError
from edgesent.examples import read_examples, read_texts
from edgesent.tables import ReadOptions
from edgesent.tables.registry import open_table

EXPORTS = Path(__file__).with_name("exports")
VISITS = ["The soup was lovely and hot", "We waited an hour for tea", "They lost our booking again"]
VISITS += ["A calm place to read", "Best scones for many miles", "It was far too loud"]
NAMES = ["Ann Lee", "Bo", "Cy Young", "Di", "Ed Wu", "Flo"]


@pytest.fixture
def export(tmp_path):
    """Writes a file of six rows from its top lines and a template for a row."""

    def export(header, row):
        fields = (
            {"n": n, "visit": visit, "name": NAMES[n], "word": ("Bad", "Great")[n % 2]}
            | {"bit": n % 2, "rare": "Sorry about that, do come again" * (n == 3)}
            for n, visit in enumerate(VISITS)
        )
        lines = [header, *(row.format(**values) for values in fields)]
        (path := tmp_path / "a.csv").write_text("\n".join(lines), "utf-8")
        return path

    return export


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("three-header-rows.csv", 12),
        ("years-as-headers.csv", 12),
        ("array.json", 3),
        ("wrapped.json", 3),
        ("by-column.json", 3),
        ("nested.jsonl", 4),
        ("formats.xlsx", 3),
    ],
)
def test_an_export_gives_its_visitors_texts(name, rows):
    texts = read_texts(EXPORTS / name, ReadOptions())
    assert (len(texts), texts[0]) == (rows, "The soup was lovely and came quickly")


def test_names_and_the_shops_replies_are_not_chosen():
    assert read_texts(EXPORTS / "shop-replies.csv", ReadOptions())[0].startswith("Cold chips")
    assert read_texts(EXPORTS / "one-word-answers.csv", ReadOptions())[0] == "Bad"
    assert read_texts(EXPORTS / "form-with-notes.csv", ReadOptions())[0].startswith("The soup")


def test_an_unclear_column_is_asked_for_and_its_number_or_name_answers():
    path, text = EXPORTS / "long-questions.csv", "They were slow and rude to us"
    column = "What did you think of the staff who served you today?"
    with pytest.raises(DataError, match="--text-column") as error:
        read_texts(path, ReadOptions())
    assert f"[3] {column!r} (such as {text!r})" in str(error.value)
    for answer in ("3", column):
        assert read_texts(path, ReadOptions(answer))[0] == text


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("name,town,comment", "{name},{name}ton,{visit}"),
        ("review.language,review.body", "en,{visit}"),
        ("reviewerID,reviewText", "A{n}X,{visit}"),
        ("Timestamp,Email,Your name,Tell us more", "3/{n}/26 9:00 AM,a{n}@b.c,{name},{visit}"),
        ("Datum,Filiale,Meinung", "0{n}.03.2026,Nord,{visit}"),
        ("Name,2025,2026,Opinion", "{name},1{n}00,2{n}00,{visit}"),
        ("Date,Stars,Comment\nDatum,Sterne,Kommentar", "2026-03-0{n},{n},{visit}"),
        ("product,review", "Steel water bottle with lid {n},{visit}"),
        ("title,review,reply", "A few words from {name},{visit},Thank you very much {name}"),
        ("id,Product Review", "{n},{visit}"),
        ("How was it?,Why?", "{word},{visit}"),
        ("Rating,Why?", "{word},{visit}"),
        ("City,Response", "Leeds,{visit}"),
        ("Would you come again?,Which branch?,Comments", "Yes,North,{visit}"),
        ("What is your name?,What did you think of the staff?", "{name},{visit}"),
        ("Id,1,2,Why?", "10{n},{bit},{n},{visit}"),
        ("Report,,\nPeriod:,March,\nDate,Opinion,Score", "2026-03-0{n},{visit},{n}"),
        ("# Export, all sites\nDate,Opinion,Score", "2026-03-0{n},{visit},{n}"),
        ("review_text", "{visit}"),
        ("Customer feedback", "{visit}"),
        ("0", "{visit}"),
        (",0", "{n},{visit}"),
        ("Respondent ID,Why?\n,Open-Ended Response", "11{n},{visit}"),
        ("StartDate,Q1\nStart Date,Tell us more", "2026-03-0{n},{visit}"),
    ],
)
def test_the_one_plausible_column_is_taken(export, header, row):
    assert read_texts(export(header, row), ReadOptions()) == VISITS


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Visit,Comments", '{visit},"{rare}"'),
        ("Visit,Comments", '{name} was kind,"{rare}"'),
        ("Verdict,Owner response", "{word},{visit}"),
        ("Urteil,Antwort", '{word},"{rare}"'),
        ("Urteil,Antwort", "{word},Vielen Dank und bis bald"),
        ("Kunde,Urteil", "{name},{word}"),
        ("Experience,Follow-up", "{word},Thank you for writing to us {name}"),
        ("Item,Verdict", "Steel water bottle with lid {n},{word}"),
        ("Response from the owner,Stars", "{visit},{n}"),
        ("Subject,Content", "{visit},video"),
        ("Customer,Stars", "{name},{n}"),
        ("Where do you live?,Stars", "{name}ton,{n}"),
        ("Comments,What did you think of the staff?", "Seen by the boss {n},{visit}"),
        ("Name,Stars", "{name},{n}"),
        ("Where do you live?,Verdict", "{name}ton,{word}"),
        ("How was it?,Message", "{word},{visit}"),
        ("评论,商家回复", "这家店的汤非常好喝{n},谢谢光临欢迎下次再来{n}"),
    ],
)
def test_a_column_with_a_rival_is_not_guessed(export, header, row):
    with pytest.raises(DataError, match="--text-column"):
        read_texts(export(header, row), ReadOptions())


@pytest.mark.parametrize("header", ["Opinion", "How was it?", "Tell us about your visit", "评论"])
def test_a_single_column_that_may_have_a_name_is_asked_about(export, header):
    path = export(header, "{visit}")
    with pytest.raises(DataError, match=r"--header.*--no-header"):
        read_texts(path, ReadOptions())
    assert read_texts(path, ReadOptions(has_header=True)) == VISITS
    assert read_texts(path, ReadOptions(header)) == VISITS
    assert read_texts(path, ReadOptions(has_header=False)) == [header, *VISITS]


@pytest.mark.parametrize("first", ["Awful", "Great feedback", "Cold chips!"])
def test_a_single_column_may_start_with_a_short_text(export, first):
    assert read_texts(export(first, "{visit}"), ReadOptions()) == [first, *VISITS]


@pytest.mark.parametrize("first", ["n/a,so so", ",so so"])
def test_an_odd_first_row_is_not_taken_for_more_header(export, first):
    path = export(f"stars,text\n{first}", "{n},{visit}")
    assert read_texts(path, ReadOptions()) == ["so so", *VISITS]


def test_a_survey_keeps_the_names_in_its_first_row():
    with open_table(EXPORTS / "three-header-rows.csv", ReadOptions()) as table:
        assert table.columns == ["StartDate", "Progress", "ResponseId", "Q1", "Q2"]


@pytest.mark.parametrize(("name", "first"), [("neutral", "positive"), ("star", "5")])
def test_three_classes_and_stars_are_labels(name, first):
    assert read_examples(EXPORTS / f"{name}-labels.csv", ReadOptions()).labels[0] == first


RESULTS, ANSWERS = "sentiment,confidence,uncertain,error", "positive,0.9,false,"
PREFIXED = RESULTS.replace(",", ",edgesent_")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (f"text,{RESULTS}", ANSWERS),
        (f"text,verified,{RESULTS}", "{bit}," + ANSWERS),
        (f"text,{RESULTS},edgesent_{PREFIXED}", f"{ANSWERS},{ANSWERS}"),
        ("text,sentiment,confidence", "positive,0.9"),
    ],
)
def test_our_own_answers_are_not_taken_for_the_truth(export, header, row):
    with pytest.raises(DataError, match="a model's answers"):
        read_examples(export(header, "{visit}," + row), ReadOptions())


@pytest.mark.parametrize("header", [f"rating,{RESULTS}", f"sentiment,edgesent_{RESULTS}"])
def test_the_users_labels_are_found_beside_our_answers(export, header):
    path = export(f"text,{header}", "{visit},{bit}," + ANSWERS)
    assert read_examples(path, ReadOptions()).labels == list("010101")


def test_names_are_not_taken_for_texts_because_no_other_column_is_left(export):
    with pytest.raises(DataError, match="--text-column"):
        read_examples(export("Name,label", "{name},{bit}"), ReadOptions())


def test_one_message_asks_for_both_columns(export):
    path = export("Visit,Body,Rating,Class Name", "{visit},{visit},{bit},{word}")
    with pytest.raises(DataError, match=r"--text-column.*--label-column"):
        read_examples(path, ReadOptions())
