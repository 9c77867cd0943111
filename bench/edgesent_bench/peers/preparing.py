"""Preparing the peers whose libraries are installed."""

import logging
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import mkdtemp

from edgesent import modelfile
from edgesent.errors import EdgesentError
from edgesent.examples import Examples
from edgesent.files import write_json
from edgesent.tokenizer import Tokenizer
from edgesent_bench.peers.shared import TOKENIZER
from edgesent_bench.results.benchmark import Description
from edgesent_bench.timing.candidates import Candidate

log = logging.getLogger(__name__)

REQUIREMENTS = {
    "onnxruntime": ("onnx", "onnxruntime"),
    "stock": ("onnxruntime", "tensorflow"),
    "fasttext": ("fasttext",),
    "vader": ("vaderSentiment",),
    "distilbert": ("onnx", "onnxruntime", "torch", "transformers"),
}
_SAME_WEIGHTS = {"onnxruntime": "ONNX Runtime int8", "stock": "stock conversion"}


def installed_peers() -> list[str]:
    return [peer for peer, modules in REQUIREMENTS.items() if all(map(find_spec, modules))]


def prepare_peers(
    routes: Sequence[str], models: Sequence[Candidate], training: Examples, scratch: Path
) -> list[Candidate]:
    """ONNX Runtime gets the weights of every model, and the stock conversion those of the last."""
    peers: list[Candidate] = []
    for route in routes:
        for model in models if route == "onnxruntime" else models[-1:]:
            folder = Path(mkdtemp(dir=scratch))
            try:
                if route in _SAME_WEIGHTS:
                    peers.append(_with_weights_of(model, route, folder))
                else:
                    peers.append(import_module(f"{__package__}.{route}").make(training, folder))
            except EdgesentError as error:
                log.warning("left out the %s peer: %s", route, error)
    return peers


def _with_weights_of(model: Candidate, route: str, folder: Path) -> Candidate:
    from edgesent_convert.unpacking import weights_of  # a flashed Pi lacks what this imports

    file, path = modelfile.read(model.path), folder / route
    import_module(f"{__package__}.{route}_export").write(weights_of(file), path)
    write_json(folder / TOKENIZER, Tokenizer.from_description(file.metadata.tokenizer).describe())
    description = Description(
        name=f"{file.metadata.name}, {_SAME_WEIGHTS[route]}",
        route=route,
        bytes=path.stat().st_size,
        parameters=model.description.parameters,
        multiply_adds=model.description.multiply_adds,
        weights_of=file.id,
    )
    return Candidate(description, path, model.labels, route != "stock", languages=model.languages)
