"""Old names, until their users have switched."""

from edgesent_bench.bundled import BUNDLED_MODELS, bundled_texts
from edgesent_bench.timing.candidates import Candidate as Contestant

__all__ = ["BUNDLED_MODELS", "Contestant", "bundled_texts"]
