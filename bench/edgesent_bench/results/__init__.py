"""The types of stored results, and their reading."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

# Old names, until their users have switched.
ENSEMBLE_FORMAT_VERSION = 1
RECORDS = Path(__file__).parent.with_name("records")
Stored = dict[str, Any]


def read_result(path: Path) -> Stored:
    from edgesent_bench.results.loading import load_result

    return asdict(
        load_result(path),
        dict_factory=lambda pairs: {
            k: list(v) if isinstance(v, tuple) else v for k, v in pairs if v != []
        },
    )
