import json
import sys
from pathlib import Path

import pytest

from edgesent import Classifier, EdgesentError, modelfile
from edgesent_bench.bundled import bundled_models
from edgesent_bench.records import EnglishRecord, PaperRecord, load_record
from edgesent_bench.reports.findings import findings
from edgesent_bench.results.benchmark import Benchmark
from edgesent_bench.timing.accuracy import score
from edgesent_bench.timing.candidates import Candidate
from edgesent_workflows.benchmarking import bench
from recipes import speed_tables
from support.corpora import write_json_lines
from support.tools import output_of

STORED = Path(__file__).parents[1] / "stored"
FOUR_LABELS = ("negative", "neutral", "positive", "mixed")
FOUR_SCORES = [
    [0.7, 0.1, 0.1, 0.1],
    [0.1, 0.6, 0.2, 0.1],
    [0.3, 0.0, 0.1, 0.6],
    [0.2, 0.7, 0.1, 0.0],
]


def test_the_bundled_models_are_those_on_record():
    ids = {name: modelfile.read(path).id for name, path in bundled_models().items()}
    paper = load_record(PaperRecord, "paper").runs
    assert [ids[name] for name in ("trapezoid", "normal", "en-normal")] == [
        paper["trapezoid"][0].model,
        paper["normal"][0].model,
        load_record(EnglishRecord, "en").normal.model,
    ]
    assert [len(seeds) for seeds in paper.values()] == [3, 3, 3]


def test_the_recorded_benchmark_is_of_the_shipped_model():
    assert modelfile.read("en").id in {r.model for r in load_record(Benchmark, "x86").results}


def test_the_docs_show_the_recorded_benchmark():
    for page, renewed in speed_tables.renewed_pages().items():
        assert renewed == page.read_text("utf-8")


def test_multiply_adds_are_the_weights_that_each_token_meets():
    biases_and_head = 8 * (128 + 97 + 66) + 2 * 66 + 1
    assert Candidate.of_model("trapezoid").description.multiply_adds == 675_813 - biases_and_head


def test_four_labels_are_compared_by_polarity_on_two_label_data():
    result = score(FOUR_LABELS, FOUR_SCORES, ["0", "1", "0", "1"])
    assert (result.accuracy, result.correct_rows) == (0.75, "e0")
    assert result.other_answers == {"neutral": 2, "mixed": 1}
    assert any("by polarity" in note for note in result.notes)


def test_a_neutral_row_counts_only_for_a_model_with_that_label():
    labels = ["negative", "neutral", "negative", "positive"]
    four = score(FOUR_LABELS, FOUR_SCORES, labels)
    two = score(("negative", "positive"), [[0.9, 0.1]] * 4, labels)
    assert (four.rows, four.accuracy, two.rows, two.accuracy) == (4, 0.75, 3, 2 / 3)


def test_a_model_with_other_labels_gets_a_reason_and_no_accuracy():
    result = score(("billing", "repair"), [[1, 0]] * 2, ["negative", "positive"])
    assert result.accuracy is None
    assert "'billing', 'repair'" in result.notes[0]


@pytest.mark.parametrize("arguments", [{"rounds": 0}, {"without": "peers"}, {"without": ["bert"]}])
def test_the_function_refuses_a_bad_argument(arguments):
    with pytest.raises(EdgesentError, match=next(iter(arguments))):
        bench("en", **arguments)


def test_a_script_needs_no_main_guard_and_is_told_of_seen_data(tmp_path):
    model, data = str(STORED / "model-1.tflite"), str(STORED / "corpus-1.jsonl")
    (script := tmp_path / "script.py").write_text(
        "from edgesent_workflows import bench\n"
        f"(result,) = bench({model!r}, data={data!r}, rounds=1, without=['peers']).results\n"
        "print(result.rows, result.may_have_seen_data)\n"
    )
    assert output_of(sys.executable, script) == "120 True\n"


def test_the_default_classifier_is_measured_on_each_rows_language(tmp_path):
    rows = {
        "The staff was wonderful": 1,
        "This is terrible": 0,
        "服务很好，非常满意": 1,
        "太差了": 0,
    }
    data = write_json_lines(tmp_path / "rows.jsonl", [{"text": t, "label": rows[t]} for t in rows])
    run = bench("auto", data=data, rounds=1, without=["peers", "lengths", "cold-start", "mqtt"])
    (result,) = run.results
    assert (result.model, result.accuracy) == (Classifier.load().model_id, 1)
    assert (result.lengths, result.cold_start_ms, run.mqtt) == ([], None, None)
    assert findings(run)[0].title.startswith("auto on ")


@pytest.mark.usefixtures("mosquitto")
def test_models_and_peers_are_measured_in_one_run(cli, model_files, run_folder, reviews, tmp_path):
    out = tmp_path / "result.json"
    done = cli(
        *("bench", model_files["int8"], "--peers", run_folder, "--without", "distilbert"),
        *("--data", reviews, "--rounds", 1, "--out", out),
    )
    assert done.status == 0, done.err
    assert "WARNING" not in done.err
    report = json.loads(out.read_text())
    assert (report["format"], report["texts"]) == (2, 100)
    routes = {result["route"] for result in report["results"]}
    assert routes == {"edgesent", "onnxruntime", "stock", "fasttext", "vader"}
    for result in report["results"]:
        assert result["accuracy"] >= (0.7 if result["route"] == "vader" else 0.95)
        assert not result["may_have_seen_data"]
        assert 0 < result["tokenizing"]["p50_us"] < result["p50_us"] <= result["p99_us"]
        assert result["name"] in done.out
    first = report["results"][0]
    assert [length["tokens"] for length in first["lengths"]] == [1, 10, 100, 1000, 10_000, 50_000]
    assert min(first["cold_start_ms"], report["import_ms"], *first["round_processor_us"]) > 0
    assert min(report["mqtt"][side]["requests_a_second"] for side in ("agent", "echo")) > 0
    assert cli("report", out, "--out", tmp_path / "page.html").status == 0
