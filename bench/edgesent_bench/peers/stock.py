"""The usual TFLite conversion: one input length, to which texts are padded or cut."""

from typing import Any

import numpy as np

from edgesent.runtime import Interpreter
from edgesent.tokenizer import PAD
from edgesent_bench.peers.shared import edgesent_tokenizer, predictor
from edgesent_bench.timing.candidates import Candidate, Predictor

TOKENS = 64


def load(peer: Candidate) -> Predictor:
    interpreter = Interpreter(str(peer.path), num_threads=1)
    interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    result = interpreter.get_output_details()[0]["index"]

    def logits(ids: list[int]) -> Any:
        padded = ids[:TOKENS] + [PAD] * (TOKENS - len(ids))
        interpreter.set_tensor(source, np.array([padded], np.int32))
        interpreter.invoke()
        return interpreter.get_tensor(result)

    return predictor(peer, edgesent_tokenizer(peer), logits)
