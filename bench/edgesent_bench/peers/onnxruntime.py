"""The fastest peer: our weights on ONNX Runtime's int8 LSTM operator."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from edgesent_bench.peers.shared import edgesent_tokenizer, predictor
from edgesent_bench.timing.candidates import Candidate, Predictor


def session_for(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def load(peer: Candidate) -> Predictor:
    run = session_for(peer.path).run
    return predictor(
        peer,
        edgesent_tokenizer(peer),
        lambda ids: run(None, {"ids": np.array(ids, np.int64)[:, None]})[0],
    )
