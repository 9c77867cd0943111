import numpy as np
import pytest

from edgesent import EdgesentError, modelfile
from edgesent.examples import Examples
from edgesent.metrics import softmax
from edgesent_bench.peers import onnxruntime_export, stock_export, vader
from edgesent_bench.peers.onnxruntime import session_for
from edgesent_convert.unpacking import weights_of
from edgesent_train.network import Network
from edgesent_train.run import Run
from support.corpora import random_weights


@pytest.mark.parametrize("window", [(1, 1), (3, 3)])
def test_the_onnx_peer_computes_the_same_network(tmp_path, window):
    weights = random_weights((9, 6, 3), labels=3, window=window)
    onnxruntime_export.write(weights, tmp_path / "peer.onnx")
    session, network = session_for(tmp_path / "peer.onnx"), Network.from_weights(weights)
    for batch in ([[4]], [[4, 8, 15, 16, 23, 42, 7], [9, 3, 11, 5, 30, 2, 18]]):
        logits = session.run(None, {"ids": np.array(batch).T})[0]
        np.testing.assert_allclose(logits, network.logits(batch), atol=0.05)


def test_vader_gives_its_three_labels(tmp_path):
    peer = vader.make(Examples(), tmp_path)
    predictor, texts = peer.load(), ["not good at all", "the bus leaves at six", "lovely :)"]
    assert list(map(predictor.label, texts)) == ["negative", "neutral", "positive"]
    assert [np.argmax(predictor.scores(text)) for text in texts] == [0, 1, 2]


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
