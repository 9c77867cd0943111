"""Whole jobs as library functions. The command line only calls them. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgesent_workflows.benchmarking import bench
    from edgesent_workflows.building import BuildResult, build
    from edgesent_workflows.comparing import compare
    from edgesent_workflows.evaluating import evaluate
    from edgesent_workflows.training import TrainResult, convert, train

__all__ = [
    "BuildResult",
    "TrainResult",
    "bench",
    "build",
    "compare",
    "convert",
    "evaluate",
    "train",
]

# Imported on first use, since a device can run `evaluate`, `bench` and `compare` but cannot train.
_MODULES = {
    "bench": "benchmarking",
    "compare": "comparing",
    "evaluate": "evaluating",
    **dict.fromkeys(("build", "BuildResult"), "building"),
    **dict.fromkeys(("train", "convert", "TrainResult"), "training"),
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
