"""Where the normal network of `build --compare` starts, so that the comparison is fair."""

from dataclasses import replace
from pathlib import Path

from edgesent import modelfile
from edgesent_bench.bundled import bundled_models
from edgesent_convert.unpacking import weights_of
from edgesent_train.run import Run
from edgesent_train.twins import Twin, widened
from edgesent_train.weights import Weights


def twin_of(start: Run | None, seed: int) -> tuple[Run | None, str]:
    """The twin of the trapezoid's start, and sentences that say what the two had in common."""
    alike = "Both then learned the same rows with the same settings."
    if start is None:
        return None, f"Both started from random weights. {alike}"
    if start.is_shipped and (path := bundled_models().get(f"{start.name}-normal")):
        origin = f"They started from {start.name} and {path.stem}, which one recipe made."
        return Twin.of(start, _weights_on_scale_of(start, path)), f"{origin} {alike}"
    origin = (
        "No normal twin of this model is shipped, so the normal network started as a copy of "
        "the trapezoid with more units, which gave the same answers. One that was that wide from "
        "its first training might do a little better."
    )
    return Twin.of(start, widened(start.weights(), seed)), f"{origin} {alike}"


def _weights_on_scale_of(run: Run, path: Path) -> Weights:
    """A model file has its temperature folded into its head, and a run has not."""
    weights = weights_of(modelfile.read(path))
    scale = modelfile.read(run.name).metadata.temperature
    return replace(
        weights, head_kernel=scale * weights.head_kernel, head_bias=scale * weights.head_bias
    )
