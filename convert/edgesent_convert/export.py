"""A run folder to a model file: calibrate, build, verify, pack."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import expit

from edgesent import __version__, modelfile
from edgesent.classifier import Classifier
from edgesent.engine import Engine
from edgesent.files import write_atomically
from edgesent.languages import main_languages
from edgesent.metrics import Reals, evaluate, softmax
from edgesent_convert.calibration import (
    fit_temperature,
    fit_threshold,
    fit_threshold_for_accuracy,
    fit_topic_threshold,
)
from edgesent_convert.graph import build_graph
from edgesent_convert.verification import check_agreement, make_probes
from edgesent_train import forward
from edgesent_train.batching import Encoded
from edgesent_train.history import best_epoch
from edgesent_train.run import Run
from edgesent_train.task import Task
from edgesent_train.weights import SelectionHead, Weights


def export(
    run: Run,
    out: Path,
    quantization: str = "int8",
    name: str | None = None,
    min_accuracy: float | None = None,
    languages: Sequence[str] = (),
) -> modelfile.ModelFile:
    """Nothing is written unless the file passes every check. Test data only reports.

    With `min_accuracy`, the threshold makes the answers that are not uncertain that accurate.
    Without `languages`, the file records those of the run, or else of its dev texts.
    """
    weights, tokenizer = run.weights_to_export(), run.tokenizer()
    examples, history = run.held_out(), run.history()
    splits = {part: Encoded.of(rows, tokenizer, run.labels) for part, rows in examples.items()}
    logits = {part: forward.logits(weights, split.sequences) for part, split in splits.items()}

    kept = run.data.get("calibration", {})
    temperature = kept.get("temperature") or fit_temperature(splits["dev"].truth, logits["dev"])
    graph = build_graph(weights, temperature, int8=quantization == "int8")
    engine = Engine(graph, weights.window)
    scores = {part: np.array(engine.score_many(split.sequences)) for part, split in splits.items()}
    dev, expected = splits["dev"], softmax(logits["dev"] / temperature)
    if weights.selection:
        expected = _selected(expected, forward.summaries(weights, dev.sequences), weights.selection)
    check_agreement(dev.truth, expected, scores["dev"])

    if kept:
        threshold = kept["threshold"]
    elif min_accuracy:
        threshold = fit_threshold_for_accuracy(scores["dev"], dev.truth, min_accuracy)
    elif run.data.get("task") in (Task.TOPICS, Task.COMPLAINTS):
        readable = [tokenizer.encode(text).readable for text in examples["dev"].texts]
        threshold = fit_topic_threshold(scores["dev"], readable)
    else:
        threshold = fit_threshold(scores["dev"])

    held_out = {}
    for part, split in splits.items():
        exported = evaluate(split.truth, scores[part], run.labels)
        held_out[part] = {
            "rows": exported.rows,
            "accuracy": exported.accuracy,
            "keras_accuracy": evaluate(split.truth, softmax(logits[part]), run.labels).accuracy,
            "calibration_error": round(exported.calibration_error, 4),
        }
    metadata = modelfile.Metadata(
        name=name or out.stem,
        labels=list(run.labels),
        languages=[*languages]
        or run.data.get("languages")
        or main_languages(examples["dev"].texts),
        quantization=quantization,
        temperature=temperature,
        threshold=threshold,
        provenance={
            "made_by": f"edgesent {__version__}",
            "data": run.data,
            "architecture": run.settings.architecture,
            "units": [layer.units for layer in weights.layers],
            "embedding_width": weights.embedding.shape[1],
            "parameters": weights.parameters(),
            "seed": run.settings.seed,
            "epoch": best_epoch(history, run.settings.keep_last).epoch if history else 0,
            "held_out": held_out,
        },
        probes=make_probes(engine, tokenizer),
        tokenizer=tokenizer.describe(),
        window=weights.window.size,
        stride=weights.window.stride,
    )
    file = modelfile.unpack(modelfile.pack(graph, metadata), out)
    Classifier(file)  # the checks that a device will make
    write_atomically(out, file.contents)
    return file


def with_weights(file: modelfile.ModelFile, weights: Weights) -> modelfile.ModelFile:
    """The same model with other weights, to try them out. It is neither verified nor written."""
    graph = build_graph(weights, file.metadata.temperature, int8=True)
    return modelfile.unpack(modelfile.pack(graph, replace(file.metadata, probes={})), file.path)


def _selected(scores: Reals, summaries: Reals, head: SelectionHead) -> Reals:
    uniform = 1 / scores.shape[1]
    return np.asarray(uniform + expit(summaries @ head.kernel + head.bias) * (scores - uniform))
