import json
from xml.etree import ElementTree

import numpy as np
import pytest

from edgesent import EdgesentError, modelfile
from edgesent.metrics import softmax
from edgesent_bench.contestants import Contestant, bundled_models
from edgesent_bench.peers import onnxruntime_export, stock_export
from edgesent_bench.peers.onnxruntime import session_for
from edgesent_bench.results import record, reference_run
from edgesent_bench.verdict import verdict
from edgesent_convert.unpacking import weights_of
from edgesent_train.network import Network
from edgesent_train.run import Run
from support.corpora import random_weights


@pytest.mark.parametrize("window", [(1, 1), (3, 3)])
def test_the_onnx_peer_computes_the_same_network(tmp_path, window):
    weights = random_weights((9, 6, 3), labels=3, window=window)
    onnxruntime_export.write(weights, tmp_path / "peer.onnx")
    session, network = session_for(tmp_path / "peer.onnx"), Network.from_weights(weights)
    for ids in ([4], [4, 8, 15, 16, 23, 42, 7]):
        logits = session.run(None, {"ids": np.array(ids)[:, None]})[0]
        np.testing.assert_allclose(logits, network.logits([ids]), atol=0.05)


@pytest.mark.parametrize("model", ["en", "float32"])
def test_a_model_file_gives_its_weights_back(model, model_files, run_folder):
    file = modelfile.read(model_files.get(model, model))
    run = Run.open(run_folder) if model in model_files else Run.find(model)
    ids = [run.tokenizer().encode(t).ids for t in ("the staff was kind but slow today", "a room")]
    stored, trained = (
        Network.from_weights(w).logits(ids) for w in (weights_of(file), run.weights())
    )
    np.testing.assert_allclose(
        softmax(stored), softmax(trained / file.metadata.temperature), atol=0.03
    )


def test_peers_refuse_a_network_that_they_would_compute_wrongly(tmp_path):
    for exporter, window in ((onnxruntime_export, (3, 1)), (stock_export, (3, 3))):
        with pytest.raises(EdgesentError, match="time window"):
            exporter.write(random_weights((9, 6), window=window), tmp_path / "peer")


def test_the_bundled_models_are_those_on_record():
    ids = {name: modelfile.read(path).id for name, path in bundled_models().items()}
    paper, distilled = record("paper")["runs"], record("en")
    assert [ids[n] for n in ("trapezoid", "normal", "en-normal")] == [
        paper["trapezoid"][0]["model"],
        paper["normal"][0]["model"],
        distilled["normal"]["model"],
    ]
    assert [len(seeds) for seeds in paper.values()] == [3, 3, 3]
    assert reference_run()["results"][0]["model"] == ids["en"]


def test_multiply_adds_are_the_weights_that_each_token_meets():
    biases_and_head = 8 * (128 + 97 + 66) + 2 * 66 + 1
    assert Contestant.of_model("trapezoid").facts["multiply_adds"] == 675_813 - biases_and_head


@pytest.mark.usefixtures("mosquitto")
def test_models_and_peers_are_measured_in_one_run(cli, model_files, run_folder, reviews, tmp_path):
    out = tmp_path / "result.json"
    done = cli(
        *("bench", model_files["int8"], "--peers", run_folder, "--without", "distilbert"),
        *("--data", reviews, "--rounds", 1, "--out", out),
    )
    assert done.status == 0, done.err
    report = json.loads(out.read_text())
    assert (report["format"], report["texts"]) == (2, 100)
    assert {r["route"] for r in report["results"]} == {
        "edgesent",
        "onnxruntime",
        "stock",
        "fasttext",
    }
    for result in report["results"]:
        assert result["accuracy"] >= 0.95
        assert 0 < result["tokenizing"]["p50_us"] < result["p50_us"] <= result["p99_us"]
        assert result["name"] in done.out
    first = report["results"][0]
    assert [length["tokens"] for length in first["lengths"]] == [1, 10, 100, 1000, 10_000, 50_000]
    assert min(first["cold_start_ms"], report["import_ms"]) > 0
    assert min(report["mqtt"][side]["requests_a_second"] for side in ("agent", "echo")) > 0


def run_with_times(trapezoid, normal):
    run = reference_run()
    for result in run["results"]:
        times = {"trapezoid": trapezoid, "normal": normal}.get(result.get("bundled_as"))
        result["round_means_us"] = times or result["round_means_us"]
    return run


@pytest.mark.parametrize(
    ("times", "words"),
    [
        ([80, 81, 79], "and 20% of the time (beyond the noise)"),
        ([60, 110, 70], "and 20% of the time (within the noise)"),
        ([110, 111, 109], "but takes 10% more time (beyond the noise)"),
        ([80], "and 20% of the time (within the noise)"),
    ],
)
def test_the_verdict_follows_the_rounds(times, words):
    assert f"saves 36% of the parameters {words}" in verdict(
        run_with_times(times, [100] * len(times))
    )


def test_the_page_stands_alone_and_keeps_names_as_text(cli, tmp_path):
    run = reference_run()
    run["machine"]["processor"] = run["results"][-1]["name"] = "<script>x</script>"
    (result := tmp_path / "pi.json").write_text(json.dumps(run))
    assert cli("report", result, result, "--out", tmp_path / "page.html").status == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.count("<h2>Measured on &lt;script&gt;") == 2
    assert not any(part in page for part in ("<script", "src=", "href="))
    assert cli("report", result, "--out", tmp_path / "chart.svg").status == 0
    assert ElementTree.parse(tmp_path / "chart.svg").getroot().tag.endswith("}svg")


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("[]", "damaged"),
        ('{"format": 3}', "upgrade edgesent"),
        ('{"format": 2, "machine": {"a": 1}, "results": [{}]}', "missing"),
    ],
)
def test_a_bad_result_is_named(cli, tmp_path, contents, cause):
    (result := tmp_path / "pi.json").write_text(contents)
    done = cli("report", result, "--out", tmp_path / "page.html")
    assert (done.status, cause in done.err, list(tmp_path.iterdir())) == (1, True, [result])
