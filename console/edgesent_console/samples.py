"""Made-up comments about a café, for the demo."""

import random
import time
from importlib import resources

from edgesent_console.comments import SAMPLE, Comment, fingerprint
from edgesent_console.store import Store

_MONTH_SECONDS = 29 * 86_400


def sample_texts() -> list[tuple[str, str]]:
    """Each with its place."""
    lines = resources.files(__package__).joinpath("samples.tsv").read_text("utf-8").splitlines()
    return [(text, place) for place, text in (line.split("\t") for line in lines)]


def add_samples(store: Store) -> None:
    """All of them in the last month, and some again in the month before. An agent labels them."""
    rng, now, texts = random.Random(0), int(time.time()), sample_texts()
    months = {0: texts, _MONTH_SECONDS + 86_400: rng.sample(texts, len(texts) * 3 // 4)}
    store.add(
        Comment(
            text, now - ago - rng.randrange(_MONTH_SECONDS), fingerprint(text, ago), SAMPLE, place
        )
        for ago, month in months.items()
        for text, place in month
    )
    for place in {place for _, place in texts}:
        store.add_place(place)
