import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from edgesent import Classifier, ModelError, modelfile
from edgesent.engine import Engine
from edgesent.metrics import softmax
from edgesent_convert import graph as graph_module
from edgesent_convert.calibration import (
    fit_temperature,
    fit_threshold,
    fit_threshold_for_accuracy,
    fit_topic_threshold,
)
from edgesent_convert.flatbuffer import Matrix
from edgesent_convert.graph import build_graph
from edgesent_convert.quantization import quantize, quantize_along
from edgesent_convert.verification import check_agreement
from edgesent_train.network import Network
from edgesent_train.run import Run
from support.corpora import random_weights

LENGTHS = [*range(1, 20), *[7] * 17, 128, 129, 1000]


@pytest.mark.parametrize(
    ("units", "labels", "window"),
    [
        ((9, 6, 3), 2, (1, 1)),
        ((5,), 2, (3, 3)),
        ((4, 4), 5, (3, 1)),
        ((1, 1), 2, (2, 2)),
        ((7, 5, 3), 2, (3, 2)),
    ],
)
def test_the_graph_computes_the_keras_network_at_every_length(units, labels, window):
    weights, rng = random_weights(units, labels, window=window), np.random.default_rng(1)
    sequences = [rng.integers(1, 50, length).tolist() for length in LENGTHS]
    expected = softmax(Network.from_weights(weights).logits(sequences) / 1.5)
    for int8, tolerance in ((False, 1e-5), (True, 0.02)):
        engine = Engine(build_graph(weights, 1.5, int8), weights.window)
        np.testing.assert_allclose([engine.score(s) for s in sequences], expected, atol=tolerance)
        np.testing.assert_allclose(engine.score_many(sequences), expected, atol=tolerance)


def test_the_shipped_graph_has_builtin_ops_int8_matrices_and_no_variables():
    model = schema.ModelT.InitFromPackedBuf(modelfile.read("en").contents)
    ops = schema.BuiltinOperator
    assert ops.CUSTOM not in {code.builtinCode for code in model.operatorCodes}
    matrices = []
    for subgraph in model.subgraphs:
        assert not any(tensor.isVariable for tensor in subgraph.tensors)
        for operator in subgraph.operators:
            code = model.operatorCodes[operator.opcodeIndex].builtinCode
            if code in (ops.BATCH_MATMUL, ops.GATHER):
                matrices.append(subgraph.tensors[operator.inputs[int(code == ops.BATCH_MATMUL)]])
    assert {matrix.type for matrix in matrices} == {schema.TensorType.INT8}
    embedding = Run.find("en").weights().embedding
    assert embedding.shape in [tuple(matrix.shape) for matrix in matrices]


def test_xnnpack_takes_the_first_layer_in_one_piece():
    interpreter = Interpreter(model_content=modelfile.read("en").contents)
    interpreter.allocate_tensors()
    delegated = [op for op in interpreter._get_ops_details() if op["op_name"] == "DELEGATE"]
    assert len(delegated) == 1


def test_constants_are_aligned_for_arm():
    contents = np.frombuffer(modelfile.read("en").contents, np.uint8)
    model = schema.Model.GetRootAs(contents)
    buffers = (model.Buffers(at).DataAsNumpy() for at in range(1, model.BuffersLength()))
    assert {(buffer.ctypes.data - contents.ctypes.data) % 16 for buffer in buffers} == {0}


def test_small_columns_keep_their_precision_beside_large_and_empty_ones():
    values = np.array([[100, 0.001, 0], [-50, 0.0005, 0]], np.float32)
    matrix, factors = quantize_along(values, axis=0)
    np.testing.assert_allclose(matrix.values * matrix.scale * factors, values, rtol=0.01)


def test_a_converted_file_says_what_it_holds(model_files):
    facts = modelfile.read(model_files["int8"]).describe()
    assert (facts["units"], facts["quantization"]) == ([16, 13, 10], "int8")
    assert facts["held_out"]["test"]["accuracy"] >= 0.95
    assert Classifier.load(model_files["int8"]).predict("the staff was rude").label == "negative"


def test_a_file_holds_no_path_and_no_text_of_its_corpus(model_files, run_folder):
    stored = str(modelfile.read(model_files["int8"]).metadata)
    assert str(run_folder.parent.parent) not in stored
    assert not any(text in stored for text in Run.open(run_folder).held_out()["dev"].texts)


def test_converting_again_needs_force_and_gives_the_same_bytes(cli, run_folder, model_files):
    path = model_files["int8"]
    before = path.read_bytes()
    assert "--force" in cli("convert", run_folder, "--out", path).err
    assert cli("convert", run_folder, "--out", path, "--force").status == 0
    assert path.read_bytes() == before


def test_a_broken_export_is_refused_and_not_written(cli, run_folder, tmp_path, monkeypatch):
    def scrambled(values):
        matrix = quantize(values)
        return Matrix(np.roll(matrix.values, 1, axis=0), matrix.scale)

    monkeypatch.setattr(graph_module, "quantize", scrambled)
    done = cli("convert", run_folder, "--out", tmp_path / "model.tflite")
    assert done.status == 1
    assert "refused: dev accuracy falls" in done.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("rows", "lost", "gained", "refused"),
    [(1000, 10, 0, True), (100, 2, 0, False), (1000, 30, 22, False), (10_000, 40, 0, False)],
)
def test_a_drop_is_refused_only_if_large_and_beyond_chance(rows, lost, gained, refused):
    reference = np.tile([0.49, 0.51], (rows, 1))
    exported = reference.copy()
    exported[:lost] = reference[lost : lost + gained] = [0.51, 0.49]
    if refused:
        with pytest.raises(ModelError, match=r"from 100\.0% to 99\.0%"):
            check_agreement(np.ones(rows), reference, exported)
    else:
        assert check_agreement(np.ones(rows), reference, exported) is None


@pytest.mark.parametrize("scores", [[0.4, 0.6], [np.nan, np.nan]])
def test_wrong_scores_are_refused_however_small_the_dev_set(scores):
    with pytest.raises(ModelError, match="scores differ"):
        check_agreement([1], np.array([[0.1, 0.9]]), np.array([scores]))


def test_calibration_recovers_a_known_temperature():
    rng = np.random.default_rng(0)
    logits = np.stack([np.zeros(20_000), rng.normal(0, 2, 20_000)], axis=1)
    truth = (rng.random(20_000) < softmax(logits)[:, 1]).astype(int)
    assert fit_temperature(truth, 3 * logits) == pytest.approx(3, rel=0.05)
    confidence = softmax(logits).max(axis=1)
    assert (confidence < fit_threshold(softmax(logits))).mean() == pytest.approx(0.15, abs=0.02)


@pytest.mark.parametrize(("rows", "least"), [(40, 0.1), (2000, 0.17)])
def test_a_topic_threshold_seldom_makes_a_fifth_of_known_texts_uncertain(rows, least):
    rng, shares = np.random.default_rng(0), []
    for _ in range(100):
        confidences = rng.uniform(0.5, 1, rows)
        threshold = fit_topic_threshold(np.stack([confidences, 1 - confidences], 1), [True] * rows)
        shares.append(2 * (threshold - 0.5))
    assert np.quantile(shares, 0.85) <= 0.2
    assert np.mean(shares) > least


@pytest.mark.parametrize(("accuracy", "threshold"), [(1.0, 0.8), (0.75, 0.6), (0.5, 0.55)])
def test_a_threshold_for_an_accuracy_is_the_lowest_that_gives_it(accuracy, threshold):
    scores = np.array([[1 - score, score] for score in (0.9, 0.8, 0.7, 0.6, 0.55)])
    assert fit_threshold_for_accuracy(scores, [1, 1, 0, 1, 0], accuracy) == threshold
