"""What the peers that run our weights share."""

from collections.abc import Callable
from typing import Any

import orjson

from edgesent.tokenizer import Tokenizer
from edgesent_bench.contestants import Contestant, Labeller

TOKENIZER = "tokenizer.json"


def labeller(peer: Contestant, logits: Callable[[list[int]], Any]) -> Labeller:
    description = orjson.loads(peer.path.with_name(TOKENIZER).read_bytes())
    encode = Tokenizer.from_description(description).encode
    return Labeller(lambda text: peer.labels[logits(encode(text).ids).argmax()], encode)
