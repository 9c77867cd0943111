"""Kept until all imports name `edgesent.model` and `edgesent.prediction`."""

from edgesent.model import Model as Scorer
from edgesent.prediction import Result

__all__ = ["Result", "Scorer"]
