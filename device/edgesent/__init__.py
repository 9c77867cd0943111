"""Private, offline text sentiment for small computers."""

from importlib import import_module
from typing import TYPE_CHECKING

from edgesent.errors import (
    BrokerError,
    ConfigError,
    DataError,
    EdgesentError,
    ModelError,
    RequestError,
)

if TYPE_CHECKING:
    from edgesent.classifier import Classifier
    from edgesent.mqtt.client import Client
    from edgesent.prediction import Part, Prediction

__version__ = "0.5.0"
__all__ = [
    "BrokerError",
    "Classifier",
    "Client",
    "ConfigError",
    "DataError",
    "EdgesentError",
    "ModelError",
    "Part",
    "Prediction",
    "RequestError",
]

# Numpy, the runtime and paho take time to import, and few programs need all three.
_LOADED_ON_USE = {
    "Classifier": "classifier",
    "Part": "prediction",
    "Prediction": "prediction",
    "Client": "mqtt.client",
}


def __getattr__(name: str) -> object:
    if name not in _LOADED_ON_USE:
        raise AttributeError(f"module 'edgesent' has no attribute {name!r}")
    return getattr(import_module(f"edgesent.{_LOADED_ON_USE[name]}"), name)
