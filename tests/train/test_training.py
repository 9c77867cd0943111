import json
import shutil

import numpy as np
import pytest
import tensorflow as tf

from edgesent import Classifier, EdgesentError
from edgesent.plan import Window
from edgesent_train import forward
from edgesent_train.batching import batches_by_length, pad
from edgesent_train.history import Epoch, best_epoch, has_stalled
from edgesent_train.network import Network
from edgesent_train.run import Run
from edgesent_train.settings import layer_units
from support.corpora import TOPIC_WORDS, random_weights, write_reviews

SMALL = ["-N", 16, "-K", 4]


@pytest.mark.parametrize(
    ("architecture", "units", "parameters"),
    [
        ("trapezoid", (128, 97, 66), 675_813),
        ("normal", (128, 128, 128), 1_051_905),
        ("single", (128,), 263_425),
    ],
)
def test_the_networks_are_the_papers(architecture, units, parameters):
    assert layer_units(architecture) == units
    network = Network(pieces=10, width=128, units=units, labels=2, window=Window())
    assert network.export_weights().parameters() == {"network": parameters, "embedding": 1280}
    assert network.count_params() == parameters + 1280


@pytest.mark.parametrize(("n", "k"), [(0, 1), (128, 0), (128, 65), (5000, 32)])
def test_an_impossible_trapezoid_is_refused(n, k):
    with pytest.raises(EdgesentError, match="must be from 1 to"):
        layer_units("trapezoid", n, k)


def test_padding_does_not_change_the_keras_networks_answer():
    network = Network.from_weights(random_weights((6, 5, 4), window=(3, 2)))
    alone, beside_longer = network.logits([[5, 6]]), network.logits([[5, 6], [7] * 30])
    assert beside_longer[0] == pytest.approx(alone[0], abs=1e-5)


@pytest.mark.parametrize(("labels", "window"), [(2, (1, 1)), (4, (3, 2))])
def test_numpy_computes_the_keras_network(labels, window):
    weights, rng = random_weights((6, 5, 4), labels, window=window), np.random.default_rng(0)
    sequences = [rng.integers(1, 50, length).tolist() for length in range(1, 20)]
    expected = Network.from_weights(weights).logits(sequences)
    np.testing.assert_allclose(forward.logits(weights, sequences), expected, atol=1e-4)


def test_the_fused_kernel_gives_the_gradients_of_keras():
    network = Network.from_weights(random_weights((6, 5), window=(3, 2)))

    def gradients(training):
        with tf.GradientTape() as tape:
            logits = network(pad([[5], [6, 7, 8, 9], [*range(10, 18)]]), training=training)
        return map(tf.convert_to_tensor, tape.gradient(logits, network.trainable_variables))

    for fused, stock in zip(gradients(True), gradients(False), strict=True):
        np.testing.assert_allclose(fused, stock, atol=1e-4)


def test_batches_hold_every_row_once_and_few_long_texts():
    sequences = [[1] * length for length in [3, 9, 3, 9, 3, 9, 3, 9, 10_000, 50_000]]
    batches = batches_by_length(sequences, 4, np.random.default_rng(0))
    assert sorted(map(sorted, batches)) == [[0, 2, 4, 6], [1, 3, 5, 7], [8], [9]]


def history(*rows):
    return [
        Epoch(number, train_loss, 0.9, dev_loss, dev_f1, dev_f1, 1.0)
        for number, (train_loss, dev_loss, dev_f1) in enumerate(rows, start=1)
    ]


def test_training_stops_when_dev_data_stops_improving():
    epochs = history((0.6, 0.5, 0.7), (0.4, 0.4, 0.8), (0.3, 0.5, 0.8), (0.2, 0.6, 0.7))
    assert best_epoch(epochs).epoch == 2
    assert not has_stalled(epochs[:3], patience=2)
    assert has_stalled(epochs, patience=2)


def test_training_does_not_stop_before_it_has_begun_to_learn():
    assert not has_stalled(history(*[(0.69, 0.69, 0.4)] * 5), patience=2)


def test_a_run_learns_and_records_its_history(run_folder):
    epochs = Run.open(run_folder).history()
    assert [epoch.epoch for epoch in epochs] == [1, 2, 3]
    assert best_epoch(epochs).dev_accuracy >= 0.95


def test_a_resumed_run_equals_an_unbroken_one(cli, reviews, run_folder, tmp_path):
    assert cli("train", reviews, "--out", tmp_path, *SMALL, "--epochs", 1).status == 0
    resumed = cli("train", reviews, "--out", tmp_path, *SMALL, "--epochs", 3)
    assert "resuming after epoch 1" in resumed.err
    ours, unbroken = (Run.open(run).weights().to_arrays() for run in (tmp_path, run_folder))
    np.testing.assert_equal(ours, unbroken)


def test_three_labels_keep_their_names_from_file_to_answer(cli, tmp_path):
    data = write_reviews(tmp_path / "desk.jsonl", TOPIC_WORDS, 400)
    run, model = tmp_path / "run", tmp_path / "desk.tflite"
    assert cli("train", data, "--out", run, "--arch", "single", "-N", 16, "--epochs", 5).status == 0
    assert cli("convert", run, "--out", model).status == 0
    prediction = Classifier.load(model).predict("we found it broken today")
    assert prediction.label == "Repair"
    assert list(prediction.scores) == ["Billing", "Praise", "Repair"]
    assert sum(prediction.scores.values()) == pytest.approx(1)


def test_another_run_is_not_overwritten(cli, reviews, run_folder):
    before = (run_folder / "settings.json").read_bytes()
    assert "units (16, 13, 10)" in cli("train", reviews, "--out", run_folder).err
    assert "other data" in cli("train", reviews / "dev.jsonl", "--out", run_folder, *SMALL).err
    assert (run_folder / "settings.json").read_bytes() == before


def test_a_finished_run_without_its_checkpoint_is_not_trained_over(
    cli, reviews, run_folder, tmp_path
):
    run = shutil.copytree(
        run_folder, tmp_path / "run", ignore=shutil.ignore_patterns("checkpoint*")
    )
    assert "no checkpoint" in cli("train", reviews, "--out", run, *SMALL, "--epochs", 1).err
    assert (run / "weights.npz").read_bytes() == (run_folder / "weights.npz").read_bytes()


def test_a_folder_of_other_files_is_not_used_as_a_run(cli, reviews, tmp_path):
    (tmp_path / "thesis.txt").touch()
    assert "is not a run folder" in cli("train", reviews, "--out", tmp_path).err
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


@pytest.mark.parametrize("name", ["settings.json", "tokenizer.json", "weights.npz", "history.json"])
def test_a_damaged_run_is_named(cli, run_folder, tmp_path, name):
    run = shutil.copytree(run_folder, tmp_path / "run")
    (run / name).write_bytes((run / name).read_bytes()[:100])
    assert f"{name} is missing or damaged" in cli("convert", run, "--out", tmp_path / "m").err


def test_a_run_from_a_later_release_is_refused(cli, tmp_path):
    (tmp_path / "settings.json").write_text(json.dumps({"format": 99}))
    assert "upgrade edgesent" in cli("convert", tmp_path, "--out", tmp_path / "m").err
