"""Checking an exported graph against the float network, now and whenever it is loaded."""

import random

import numpy as np
from numpy.typing import ArrayLike

from edgesent.engine import Engine
from edgesent.errors import ModelError
from edgesent.metrics import Reals, sign_test
from edgesent.tokenizer import CONTINUATION, RESERVED_PIECES, Tokenizer

_MAX_DROP = 0.005
_SIGNIFICANCE = 0.05
_MAX_MEAN_GAP = 0.05
_PROBE_CANDIDATES, _PROBES, _PROBE_WORDS = 64, 4, 7


def check_agreement(truth: ArrayLike, reference: Reals, exported: Reals) -> None:
    was_right, is_right = (scores.argmax(axis=1) == truth for scores in (reference, exported))
    lost, gained = int((was_right & ~is_right).sum()), int((is_right & ~was_right).sum())
    # A dev set too small to show a drop in accuracy still shows scores that are clearly wrong.
    gap = float(np.abs(reference - exported).max(axis=1).mean())
    if (lost - gained) / len(reference) > _MAX_DROP and sign_test(lost, gained) < _SIGNIFICANCE:
        fault = f"dev accuracy falls from {was_right.mean():.1%} to {is_right.mean():.1%}"
    elif not gap <= _MAX_MEAN_GAP:
        fault = f"its dev scores differ from the network's by {gap:.2f} on average"
    else:
        return
    raise ModelError(f"the export is refused: {fault}; try --quantize float32")


def make_probes(engine: Engine, tokenizer: Tokenizer) -> dict[str, list[float]]:
    """Random words, since a model file must not quote its data, with scores from low to high."""
    pieces = tokenizer.pieces[len(RESERVED_PIECES) :]
    words = [piece.removeprefix(CONTINUATION) for piece in pieces]
    chooser = random.Random(0)
    texts = [" ".join(chooser.choices(words, k=_PROBE_WORDS)) for _ in range(_PROBE_CANDIDATES)]
    ranked = sorted((engine.score(tokenizer.encode(text).ids), text) for text in texts)
    spread = ranked[:: (_PROBE_CANDIDATES - 1) // (_PROBES - 1)]
    return {text: [round(score, 5) for score in scores] for scores, text in spread}
