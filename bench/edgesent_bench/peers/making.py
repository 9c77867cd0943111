"""Making the peers that this machine has the libraries for."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from edgesent import modelfile
from edgesent.errors import EdgesentError
from edgesent.examples import Examples
from edgesent.files import write_json
from edgesent_bench.contestants import Contestant
from edgesent_bench.peers.same_weights import TOKENIZER

_NEEDS = {
    "onnxruntime": ("onnx", "onnxruntime"),
    "stock": ("onnxruntime", "tensorflow"),
    "fasttext": ("fasttext",),
    "distilbert": ("onnx", "onnxruntime", "torch", "transformers"),
}
_SAME_WEIGHTS = {"onnxruntime": "ONNX Runtime int8", "stock": "stock conversion"}


def installed_peers() -> list[str]:
    return [peer for peer, needs in _NEEDS.items() if all(map(find_spec, needs))]


def make_peers(
    routes: Sequence[str], models: Sequence[Contestant], training: Examples, folder: Path
) -> tuple[list[Contestant], list[str]]:
    """The peers, and why any is left out."""
    peers: list[Contestant] = []
    refusals = []
    for route in routes:
        for model in models if route == "onnxruntime" else models[-1:]:
            place = folder / str(len(peers))
            place.mkdir(exist_ok=True)
            try:
                if route in _SAME_WEIGHTS:
                    peers.append(_same_weights(route, model, place))
                else:
                    peers.append(import_module(f"{__package__}.{route}").make(training, place))
            except EdgesentError as error:
                refusals.append(f"left out the {route} peer: {error}")
    return peers, refusals


def _same_weights(route: str, model: Contestant, folder: Path) -> Contestant:
    """It gets our tokenizer too, so that only the runtimes differ."""
    from edgesent_convert.unpacking import weights_of  # a flashed Pi lacks what this imports

    file, path = modelfile.read(model.path), folder / route
    import_module(f"{__package__}.{route}_export").write(weights_of(file), path)
    write_json(folder / TOKENIZER, file.metadata.tokenizer)
    facts = {key: model.facts[key] for key in ("parameters", "multiply_adds")}
    name = f"{file.metadata.name}, {_SAME_WEIGHTS[route]}"
    facts["weights_of"] = file.id
    return Contestant(name, route, path, model.labels, facts, reads_long_texts=route != "stock")
