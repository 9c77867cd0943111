import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.tools import EDGESENT, output_of


def predict_from(lines):
    return subprocess.run([*EDGESENT, "predict", "--json"], input=lines, capture_output=True)


def test_predict_prints_a_line_a_text_and_nothing_else(cli):
    done = cli("predict", "We loved it", "Очень вкусно")
    loved, foreign = (line.split() for line in done.out.splitlines())
    assert (done.status, done.err) == (0, "")
    assert (loved[0], len(loved), foreign[-1]) == ("positive", 2, "uncertain")


def test_an_empty_line_keeps_its_place_and_fails_the_command():
    done = predict_from(b"\xef\xbb\xbfgreat\r\n\r\nawful")
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [result.get("label") for result in results] == ["positive", None, "negative"]
    assert done.returncode == 1
    assert done.stderr.decode().endswith("number 2: text is empty\n")


def test_lines_are_not_cut_where_a_read_ends():
    done = predict_from("très bien, a great day\n".encode() * 20_000)
    assert len(done.stdout.splitlines()) == 20_000
    assert len(set(done.stdout.splitlines())) == 1


def test_an_unreadable_line_costs_only_itself():
    done = predict_from(b"great\rcaf\xe9\n" + b"x" * 2**22 + b"\nawful\r")
    results = [json.loads(line) for line in done.stdout.splitlines()]
    outcomes = [result.get("label") or result["error"]["code"] for result in results]
    assert outcomes == ["positive", "bad_request", "too_large", "negative"]


def test_a_line_is_answered_before_the_next_is_typed():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*EDGESENT, "predict"], bufsize=0, **pipes) as process:
        process.stdin.write(b"awful\n")
        assert process.stdout.readline().startswith(b"negative")


@pytest.mark.parametrize(
    "arguments",
    [
        ["predict", ""],
        ["predict", "x" * 50_001],
        ["predict", "caf\udce9"],
        ["predict", "hi", "--model", __file__],
        ["evaluate", "missing.csv"],
        ["convert", "missing", "--out", "model.tflite"],
        ["serve", "--broker", "nowhere"],
        ["train", "sst2", "--out", "run", "-K", 100],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_users_mistake_is_one_line_and_a_failure(cli, arguments):
    done = cli(*arguments)
    assert (done.status, done.out, done.err.count("\n")) == (1, "", 1)
    assert done.err.startswith("edgesent: error: ")


def test_evaluate_counts_what_the_model_got_right(cli, tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("Comment;Verdict\nWe loved it;pos\nIt was awful;NEG\nSo awful;pos\nGreat;pos\n")
    result = json.loads(cli("evaluate", data, "--json").out)
    assert (result["rows"], result["accuracy"], result["confusion"]) == (4, 0.75, [[1, 0], [1, 2]])
    out = cli("evaluate", data).out
    assert "accuracy 75.0% on 4 rows" in out
    assert "Compared by polarity" in out
    assert "neutral for 0 and mixed for 0" in out


def test_evaluate_reads_stars_and_says_how(cli, tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("text,rating\nWe loved it,5\nIt was awful,1\nWe came on Tuesday,3\n")
    out = cli("evaluate", data).out
    assert "accuracy 100.0% on 3 rows" in out
    assert "'1' as negative; '3' as neutral; '5' as positive" in out


def test_predict_shows_parts(cli):
    out = cli("predict", "--parts", "Great coffee, filthy toilets").out
    assert re.fullmatch(
        r'mixed .* positive \S+ "Great coffee," . negative \S+ "filthy toilets"\n', out
    )


def test_inspect_describes_the_file(cli):
    facts = json.loads(cli("inspect", "--json").out)
    assert Path(facts["path"]).stat().st_size == facts["bytes"]
    assert facts["labels"] == ["negative", "neutral", "positive", "mixed"]
    assert facts["parameters"] == {"network": 67_460, "embedding": 940_000}
    assert "trapezoid 48/32, window 3, stride 3" in cli("inspect").out


def test_the_doctor_says_what_is_wrong(cli, mosquitto, tmp_path, monkeypatch):
    monkeypatch.setattr("edgesent.doctor._TIME_SYNC", tmp_path / "no time service")
    well = cli("doctor", "--broker", mosquitto.url)
    assert (well.status, [line.split()[0] for line in well.out.splitlines()]) == (0, ["ok"] * 5)
    mosquitto.stop()
    ill = cli("doctor", "--broker", mosquitto.url, "--model", tmp_path / "lost.tflite")
    faults = [line.split()[1] for line in ill.out.splitlines() if line.startswith("FAIL")]
    assert (ill.status, faults) == (1, ["model", "broker"])
    assert "FAIL  settings" in cli("doctor", "--broker", mosquitto.url, "--name", "a/b").out


def test_the_demo_makes_real_requests():
    out = output_of(*EDGESENT, "demo")
    replies = re.findall(r"(\w+) \d\.\d\d( uncertain)? +[\d.]+ ms\n", out)
    assert replies[:4] == [("positive", ""), ("neutral", ""), ("mixed", ""), ("negative", "")]
    assert replies[4][1] == " uncertain"
    parts = json.loads(out.splitlines()[-1])["parts"]
    assert [part["label"] for part in parts] == ["positive", "negative"]


def test_help_does_not_wait_for_numpy():
    script = "import sys, edgesent_cli.main; print('numpy' in sys.modules)"
    assert output_of(sys.executable, "-c", script) == "False\n"
