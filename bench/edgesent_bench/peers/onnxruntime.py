"""The fastest peer: our weights on ONNX Runtime's int8 LSTM operator."""

from collections.abc import Sequence
from itertools import groupby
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
    run, encode = session_for(peer.path).run, edgesent_tokenizer(peer)

    def logits(sequences: list[list[int]]) -> Any:
        return run(None, {"ids": np.array(sequences, np.int64).T})[0]

    def label_batch(texts: Sequence[str]) -> list[Any]:
        """Texts of one length run together, so no work goes on padding."""
        by_length = groupby(sorted((encode(text).ids for text in texts), key=len), len)
        return [logits(list(sequences)).argmax(axis=1) for _, sequences in by_length]

    return predictor(peer, encode, lambda ids: logits([ids]))._replace(label_batch=label_batch)
