"""What can be timed: anything that turns a text into a label, on one thread."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import orjson

from edgesent import modelfile
from edgesent.classifier import Classifier
from edgesent.runtime import Interpreter
from edgesent.tokenizer import PAD, Tokenizer

STOCK_TOKENS = 64
PEER_TOKENIZER = "tokenizer.json"


class Labeller(NamedTuple):
    one: Callable[[str], str]
    many: Callable[[Sequence[str]], object] | None = None


@dataclass(frozen=True)
class Contestant:
    name: str
    route: Literal["edgesent", "onnxruntime", "stock"]
    path: Path
    labels: tuple[str, ...]
    parameters: dict[str, int]

    @classmethod
    def of_model(cls, model: str | Path) -> "Contestant":
        file = modelfile.read(model)
        facts = file.describe()
        name = f"{file.id}, {facts['quantization']}"
        return cls(name, "edgesent", file.path, tuple(facts["labels"]), facts["parameters"])

    def load(self) -> Labeller:
        if self.route == "edgesent":
            classifier = Classifier.load(self.path)
            return Labeller(lambda text: classifier.predict(text).label, classifier.predict_many)
        # A peer gets our tokenizer, from beside its file, so that only the networks differ.
        description = orjson.loads(self.path.with_name(PEER_TOKENIZER).read_bytes())
        encode = Tokenizer.from_description(description).encode
        logits = _onnxruntime(self.path) if self.route == "onnxruntime" else _stock(self.path)
        return Labeller(lambda text: self.labels[logits(encode(text).ids).argmax()])


def _onnxruntime(path: Path) -> Callable[[list[int]], Any]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return lambda ids: session.run(None, {"ids": np.array(ids, np.int64)[:, np.newaxis]})[0]


def _stock(path: Path) -> Callable[[list[int]], Any]:
    interpreter = Interpreter(str(path), num_threads=1)
    interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    result = interpreter.get_output_details()[0]["index"]

    def logits(ids: list[int]) -> Any:
        padded = ids[:STOCK_TOKENS] + [PAD] * (STOCK_TOKENS - len(ids))
        interpreter.set_tensor(source, np.array([padded], np.int32))
        interpreter.invoke()
        return interpreter.get_tensor(result)

    return logits
