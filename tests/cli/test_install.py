"""The package as users get it: built, installed elsewhere, and without TensorFlow."""

import json
import platform
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from uv import find_uv_bin

from edgesent import modelfile
from edgesent.metrics import softmax
from edgesent_train.network import Network
from edgesent_train.run import Run
from support.tools import output_of, require

ROOT = Path(__file__).parents[2]
UV = find_uv_bin()


def environment(folder, python, *installs):
    output_of(UV, "venv", "--python", python, folder, cwd=folder.parent)
    for requirements in installs:
        output_of(UV, "pip", "install", "--python", folder, *requirements, cwd=folder.parent)
    return folder / "bin"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    output_of(UV, "build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def device(wheel):
    return environment(wheel.with_name("device"), sys.executable, [wheel])


@pytest.fixture(scope="module")
def old_device(wheel):
    """What 32-bit ARM gets, in the build for this machine."""
    if platform.system() != "Linux":
        pytest.skip("tflite-runtime exists only for Linux")
    runtime = ["-r", ROOT / "flash/requirements-32-bit.txt", "numpy<2", "psutil"]
    return environment(wheel.with_name("old"), "3.11", runtime, ["--no-deps", wheel])


def scores_on(bin_folder, model, texts):
    command = [bin_folder / "edgesent", "predict", "--json", "--model", model]
    out = output_of(*command, input="\n".join(texts), cwd=bin_folder)
    return [list(json.loads(line)["scores"].values()) for line in out.splitlines()]


@pytest.mark.parametrize(
    ("install", "runtime"), [("device", "ai_edge_litert"), ("old_device", "tflite_runtime")]
)
def test_each_runtime_gives_the_keras_scores(
    request, install, runtime, run_folder, model_files, classifier
):
    bin_folder = request.getfixturevalue(install)
    wanted = ("ai_edge_litert", "tflite_runtime", "tensorflow", "keras")
    script = f"from importlib.util import find_spec; print(*filter(find_spec, {wanted}))"
    assert output_of(bin_folder / "python", "-c", script, cwd=bin_folder).split() == [runtime]

    run = Run.open(run_folder)
    texts, encode = run.held_out()["test"].texts, run.tokenizer().encode
    logits = Network.from_weights(run.weights()).logits([encode(text).ids for text in texts])
    for kind, tolerance in (("float32", 1e-5), ("int8", 0.02)):
        expected = softmax(logits / modelfile.read(model_files[kind]).metadata.temperature)
        scores = scores_on(bin_folder, model_files[kind], texts)
        np.testing.assert_allclose(scores, expected, atol=tolerance)

    here = [list(prediction.scores.values()) for prediction in classifier.predict_many(texts)]
    np.testing.assert_allclose(scores_on(bin_folder, "en", texts), here, atol=0.02)


@pytest.mark.parametrize(("command", "extra"), [("train", "train"), ("demo", "demo")])
def test_a_missing_extra_is_named(device, reviews, tmp_path, command, extra):
    arguments = [reviews, "--out", "run"] if command == "train" else []
    done = subprocess.run(
        [device / "edgesent", command, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.endswith(f"pip install '.[{extra}]'\n")
    assert not list(tmp_path.iterdir())


def test_the_device_install_evaluates_benchmarks_reports_and_scores(device, reviews, tmp_path):
    result = output_of(device / "edgesent", "evaluate", reviews, "--json", cwd=tmp_path)
    assert json.loads(result)["rows"] == 100
    output_of(device / "edgesent", "bench", "--out", "pi.json", "--rounds", 1, cwd=tmp_path)
    results = json.loads((tmp_path / "pi.json").read_text())["results"]
    names = ["auto", "en", "en-normal", "multi", "normal", "trapezoid", "zh"]
    assert [r["bundled_as"] for r in results] == names
    said = output_of(device / "edgesent", "report", "pi.json", "--out", "pi.html", cwd=tmp_path)
    assert said.count(" time, but one round") == 1  # the headline
    assert (tmp_path / "pi.html").read_text("utf-8").count(" time, but one round") == 2
    scoring = "predict", "--file", reviews / "test.jsonl", "--out", "scored.csv.gz"
    assert "added the columns" in output_of(device / "edgesent", *scoring, cwd=tmp_path)


@pytest.mark.parametrize(
    ("system", "python", "extras"),
    [
        ("aarch64-manylinux_2_36", "3.11", "demo,flash"),
        ("aarch64-apple-darwin", "3.14", "demo,flash"),
        ("x86_64-pc-windows-msvc", "3.14", "demo,flash"),
        ("x86_64-manylinux_2_36", "3.14", "bench,demo,ensemble,flash,train"),
    ],
)
def test_each_named_platform_has_wheels(wheel, system, python, extras):
    target = "--python-platform", system, "--python-version", python
    wheels_only = "--only-binary", ":all:", "--no-binary", "jieba"  # which is plain Python
    command = UV, "pip", "compile", "-", *target, *wheels_only
    pins = output_of(*command, input=f"edgesent[{extras}] @ {wheel.as_uri()}", cwd=wheel.parent)
    assert "ai-edge-litert==" in pins


def test_an_installed_edgesent_flashes_without_a_checkout(wheel, tmp_path):
    installed = environment(tmp_path / "env", sys.executable, [f"{wheel}[flash]"])
    output_of(installed / "edgesent", "flash", "--out", "pi", "--model", "zh", cwd=tmp_path)
    packed = zipfile.ZipFile(next(tmp_path.glob("pi/wheels/edgesent-*"))).namelist()
    assert {"edgesent/agent/loop.py", "edgesent_bench/models/normal.tflite"} <= set(packed)


def test_installing_from_a_git_url_works(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".git", ".venv", ".*cache", "runs"))
    git = [require("git", "install git"), "-c", "user.name=test", "-c", "user.email=test@invalid"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Snapshot"]):
        output_of(*git, *command, cwd=source)
    installed = environment(tmp_path / "env", sys.executable, [f"git+{source.as_uri()}"])
    assert output_of(installed / "edgesent", "predict", "great", cwd=installed).startswith(
        "positive"
    )
