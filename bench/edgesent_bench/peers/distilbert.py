"""The usual small transformer, as int8 in ONNX Runtime."""

import warnings
from pathlib import Path

import numpy as np
import tokenizers

from edgesent.examples import Examples
from edgesent.labels import SENTIMENTS
from edgesent_bench.peers.onnxruntime import session_for
from edgesent_bench.peers.shared import TOKENIZER, predictor
from edgesent_bench.results.benchmark import Description, Parameters
from edgesent_bench.timing.candidates import Candidate, Predictor

HUB_ID = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_MAX_TOKENS = 512


def make(_: Examples, folder: Path) -> Candidate:
    # Imported here, or they would count towards the memory of the process that runs it.
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic

    from edgesent_train.encoder import Teacher

    teacher, exported, path = Teacher(HUB_ID, torch.float32), folder / "float", folder / "int8"
    teacher.tokenizer.backend_tokenizer.enable_truncation(_MAX_TOKENS)
    teacher.tokenizer.backend_tokenizer.save(str(folder / TOKENIZER))
    model, example = teacher.model.cpu(), (torch.tensor([[101, 2204, 102]]),)
    with warnings.catch_warnings(action="ignore"):
        axes = {"ids": {1: "tokens"}}
        torch.onnx.export(
            model, example, exported, input_names=["ids"], dynamic_axes=axes, dynamo=False
        )
    quantize_dynamic(exported, path, weight_type=QuantType.QInt8)
    embedding = model.get_input_embeddings().weight.numel()
    description = Description(
        name="DistilBERT int8",
        route="distilbert",
        bytes=path.stat().st_size,
        parameters=Parameters(model.num_parameters() - embedding, embedding),
    )
    return Candidate(description, path, SENTIMENTS, reads_long_texts=False)


def load(peer: Candidate) -> Predictor:
    run = session_for(peer.path).run
    encode = tokenizers.Tokenizer.from_file(str(peer.path.with_name(TOKENIZER))).encode
    return predictor(peer, encode, lambda ids: run(None, {"ids": np.array([ids])})[0])
