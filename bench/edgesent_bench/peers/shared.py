"""What the peers that turn token ids into logits share."""

from collections.abc import Callable
from typing import Any

import orjson

from edgesent.metrics import Reals, softmax
from edgesent.tokenizer import Tokenizer
from edgesent_bench.timing.candidates import Candidate, Predictor

TOKENIZER = "tokenizer.json"


def edgesent_tokenizer(peer: Candidate) -> Callable[[str], Any]:
    """Peers that run our weights get our tokenizer too, so that only the runtimes differ."""
    description = orjson.loads(peer.path.with_name(TOKENIZER).read_bytes())
    return Tokenizer.from_description(description).encode


def predictor(
    peer: Candidate, encode: Callable[[str], Any], logits: Callable[[list[int]], Reals]
) -> Predictor:
    """`logits` gives one row, with a column for each label."""
    return Predictor(
        lambda text: peer.labels[logits(encode(text).ids).argmax()],
        lambda text: softmax(logits(encode(text).ids))[0].tolist(),
        encode,
    )
