import json

import numpy as np

from edgesent_bench import contestants
from edgesent_bench.onnx_peer import write_onnx
from edgesent_train.network import Network
from edgesent_train.run import SHIPPED
from support.corpora import random_weights


def test_the_onnx_peer_computes_the_same_network(tmp_path):
    weights, ids = random_weights((9, 6, 3), labels=3), [4, 8, 15, 16, 23, 42]
    write_onnx(weights, tmp_path / "peer.onnx")
    logits = contestants._onnxruntime(tmp_path / "peer.onnx")(ids)
    np.testing.assert_allclose(logits, Network.from_weights(weights).logits([ids]), atol=0.05)


def test_peers_refuse_a_network_that_they_would_compute_wrongly(cli, tmp_path):
    done = cli("bench", "en", "--peers", SHIPPED / "en", "--out", tmp_path / "result.json")
    assert (done.status, "time window" in done.err) == (1, True)


def test_models_and_peers_are_measured_in_one_run(cli, model_files, run_folder, reviews, tmp_path):
    out = tmp_path / "result.json"
    done = cli(
        *("bench", model_files["int8"], "--peers", run_folder),
        *("--data", reviews, "--rounds", 2, "--out", out),
    )
    assert done.status == 0, done.err
    report = json.loads(out.read_text())
    assert (report["format"], report["texts"]) == (1, 100)
    assert [result["route"] for result in report["results"]] == ["edgesent", "onnxruntime", "stock"]
    for result in report["results"]:
        assert result["accuracy"] >= 0.95
        assert 0 < result["p50_us"] <= result["p99_us"]
        assert result["name"] in done.out
    assert "50,000 signs" in report["results"][0]["long_texts"]
