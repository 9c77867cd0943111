"""What every recipe does. A step whose file exists is done, so a recipe resumes."""

import argparse
import logging
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from edgesent.errors import EdgesentError
from edgesent.examples import Examples
from edgesent.files import write_atomically
from edgesent.labels import FOUR_SENTIMENTS
from edgesent_cli.console import show_log
from edgesent_train.softlabels import SoftLabels
from recipes.sources import NEUTRAL, Labelled, Rated, labelled

_SMOOTHING = 0.08


def parser_for(name: str, credits: Mapping[str, str]) -> argparse.ArgumentParser:
    sources = "\n".join(f"  {folder}: {credit}" for folder, credit in credits.items())
    parser = argparse.ArgumentParser(
        prog=f"python -m recipes.{name}",
        epilog=f"folders that --data must hold:\n{sources}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="the corpora")
    parser.add_argument("--work", type=Path, default=Path("runs", name), metavar="DIR")
    return parser


def run(parser: argparse.ArgumentParser, recipe: Callable[[argparse.Namespace], None]) -> None:
    arguments = parser.parse_args()
    show_log(logging.INFO)
    try:
        recipe(arguments)
    except (EdgesentError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


def ask(command: str, teacher: str | Path, texts: Callable[[], Iterable[str]], out: Path) -> Path:
    """Run `edgesent teach` or `edgesent vectors`."""
    if not out.exists():
        lines = out.with_suffix(".txt")
        write_atomically(lines, "".join(" ".join(text.split()) + "\n" for text in texts()).encode())
        edgesent: list[str | Path] = [sys.executable, "-m", "edgesent_cli"]
        subprocess.run([*edgesent, command, lines, "--teacher", teacher, "--out", out], check=True)
    return out


def as_examples(rows: Sequence[Labelled]) -> Examples:
    return Examples([text for text, _ in rows], [label for _, label in rows])


def polar_examples(rows: Iterable[Rated]) -> Examples:
    return as_examples(labelled(row for row in rows if row[1] != NEUTRAL))


def joined(*parts: SoftLabels) -> SoftLabels:
    texts = [text for part in parts for text in part.texts]
    return SoftLabels(texts, np.vstack([part.scores for part in parts]))


def as_soft_labels(rows: Sequence[Rated]) -> SoftLabels:
    ratings = np.array([rating for _, rating in rows], np.float32)
    return SoftLabels([text for text, _ in rows], np.stack([1 - ratings, ratings], axis=1))


def one_hot(rows: Sequence[Labelled]) -> SoftLabels:
    indices = [FOUR_SENTIMENTS.index(label) for _, label in rows]
    scores = np.eye(len(FOUR_SENTIMENTS), dtype=np.float32)[indices]
    return SoftLabels([text for text, _ in rows], scores)


def smoothed(rows: Sequence[Labelled]) -> SoftLabels:
    """Label smoothing (Szegedy et al. 2016), for rows whose pieces recur many times."""
    hard = one_hot(rows)
    return SoftLabels(
        hard.texts, hard.scores * (1 - _SMOOTHING) + _SMOOTHING / len(FOUR_SENTIMENTS)
    )
