"""The sizes past which edgesent refuses, whichever interface is asked."""

from typing import Any

MAX_TEXT_CHARACTERS = 50_000
MAX_REQUEST_TEXTS = 1_000
MAX_REQUEST_BYTES = 1 << 20
MAX_JSON_DEPTH = 32
MAX_LABELS = 100
MAX_PUSHED_MODEL_BYTES = 32_000_000

# Data files
MAX_LINE_CHARACTERS = 10_000_000
MAX_CELL_CHARACTERS = 5_000_000
MAX_COLUMNS = 5_000
MAX_JSON_VALUES = 2_000_000  # in memory at one time
MAX_COMPRESSION_RATIO = 100
MAX_BYTES_AT_ANY_RATIO = 100_000_000


def is_too_deep(json_value: object) -> bool:
    level: list[Any] = [json_value] if isinstance(json_value, dict | list) else []
    for _ in range(MAX_JSON_DEPTH):
        children = (c for v in level for c in (v.values() if isinstance(v, dict) else v))
        level = [child for child in children if isinstance(child, dict | list)]
    return bool(level)
