"""The four-label teacher: RoBERTa, fine-tuned on public corpora and then on everyday feedback."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from edgesent.labels import FOUR_SENTIMENTS
from recipes.composition import Composer
from recipes.feedback_data import TEACHERS_FILES
from recipes.sources import Labelled, Language, split
from recipes.steps import one_hot

_ENCODER = "FacebookAI/roberta-base"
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


def teacher_for(english: Language[str], work: Path) -> Path:
    public = sample(english, _QUOTAS)
    # The rest of the public rows keep the second stage from forgetting the first.
    first, second = split(public, round(_FIRST_STAGE_SHARE * len(public)))
    general = tuned(_ENCODER, first, work / "general-teacher", 4e-5)
    return tuned(general, second + _feedback_rows(english), work / "teacher", 3e-5)


def _feedback_rows(english: Language[str]) -> list[Labelled]:
    """Public corpora call a calm complaint neutral. These rows say otherwise."""
    rows = [row for name in TEACHERS_FILES for row in _runs(english.train[f"written {name}"])]
    rows += english.train["written short"]
    composer = Composer(rows)
    rows = rows + [composer.polite() for _ in range(600)] + [composer.joined() for _ in range(300)]
    return english.reserved.spare(rows)


def _runs(rows: list[Labelled]) -> list[Labelled]:
    """Half of the rows, in runs, so that minimal pairs stay together."""
    return [row for number, row in enumerate(rows) if number % 24 < 12]


def sample(language: Language[str], quotas: Mapping[str, Sequence[int]]) -> list[Labelled]:
    """A subject's quota is the most rows of each label, in the order of FOUR_SENTIMENTS."""
    rows = []
    for subject, counts in quotas.items():
        available = language.train.get(subject, [])
        for label, count in zip(FOUR_SENTIMENTS, counts, strict=True):
            rows += split([row for row in available if row[1] == label], count)[0]
    return rows


def tuned(encoder: str | Path, rows: list[Labelled], out: Path, learning_rate: float) -> Path:
    if not (out / "model.safetensors").exists():
        from recipes.tuning import tune

        tune(encoder, one_hot(rows), FOUR_SENTIMENTS, out, learning_rate)
    return out
