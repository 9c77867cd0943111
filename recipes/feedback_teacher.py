"""The four-label teacher: RoBERTa, fine-tuned on public corpora and then on everyday feedback."""

from pathlib import Path

from edgesent.labels import FOUR_SENTIMENTS
from recipes.sources import Labelled, Language, split
from recipes.steps import one_hot

_ENCODER = "FacebookAI/roberta-base"
# The most rows of each label, in the order of FOUR_SENTIMENTS.
_QUOTAS = {
    "tweets": (5500, 5500, 5000, 0),
    "services": (1200, 1200, 1200, 0),
    "hard": (200, 200, 200, 0),
    "restaurants": (500, 250, 800, 0),
    "laptops": (400, 100, 400, 0),
    "mams": (400, 0, 400, 600),
    "m_absa": (700, 200, 700, 500),
    "oats": (300, 0, 300, 600),
    "films": (1800, 0, 1800, 0),
    "phrases": (1200, 0, 1200, 0),
    "written": (600, 400, 600, 0),
}
_FIRST_STAGE_SHARE = 0.7


def public_rows(english: Language[str]) -> tuple[list[Labelled], list[Labelled]]:
    """Those for the first stage, and those that keep the second from forgetting it."""
    rows = []
    for subject, quotas in _QUOTAS.items():
        for label, quota in zip(FOUR_SENTIMENTS, quotas, strict=True):
            rows += split([row for row in english.train[subject] if row[1] == label], quota)[0]
    return split(rows, round(_FIRST_STAGE_SHARE * len(rows)))


def tuned(encoder: str | Path, rows: list[Labelled], out: Path, learning_rate: float) -> Path:
    if not (out / "model.safetensors").exists():
        from recipes.tuning import tune

        tune(encoder, one_hot(rows), FOUR_SENTIMENTS, out, learning_rate)
    return out
