"""A run's weights by other routes. This needs the `bench` and `train` extras."""

from pathlib import Path

from edgesent.errors import EdgesentError
from edgesent.files import write_json
from edgesent_bench.contestants import PEER_TOKENIZER, Contestant
from edgesent_bench.onnx_peer import write_onnx
from edgesent_bench.stock_peer import write_stock
from edgesent_train.run import Run


def make_peers(run: Run, folder: Path) -> list[Contestant]:
    if run.settings.window > 1:
        raise EdgesentError(f"{run.folder} has a time window, which the peers cannot run")
    weights, name = run.weights(), run.settings.architecture
    onnx, stock = folder / "peer.onnx", folder / "stock.tflite"
    write_onnx(weights, onnx)
    write_stock(weights, stock)
    write_json(folder / PEER_TOKENIZER, run.tokenizer().describe())
    shared = run.labels, weights.parameters()
    return [
        Contestant(f"{name}, ONNX Runtime int8", "onnxruntime", onnx, *shared),
        Contestant(f"{name}, stock conversion", "stock", stock, *shared),
    ]
