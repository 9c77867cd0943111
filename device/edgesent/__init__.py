"""Private, offline text sentiment for small computers."""

from typing import TYPE_CHECKING

from edgesent.errors import BrokerError, DataError, EdgesentError, ModelError, RequestError

if TYPE_CHECKING:
    from edgesent.classifier import Classifier, Prediction

__version__ = "0.1.0"
__all__ = [
    "BrokerError",
    "Classifier",
    "DataError",
    "EdgesentError",
    "ModelError",
    "Prediction",
    "RequestError",
]


def __getattr__(name: str) -> object:
    # Numpy and the runtime load on first use: `--help` and `ask` need neither.
    if name not in __all__:
        raise AttributeError(f"module 'edgesent' has no attribute {name!r}")
    from edgesent import classifier

    return getattr(classifier, name)
