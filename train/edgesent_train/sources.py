"""What DATA names on the command line: a file, a folder of splits or classes, or a hub dataset."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from edgesent.errors import DataError
from edgesent.examples import Examples, examples_in
from edgesent.tables import ReadOptions, Table, fold_name, table_suffix
from edgesent.tables.folders import find_splits
from edgesent.tables.registry import open_table
from edgesent_train.hub import SHORT_NAMES, hub_tables, split_config

log = logging.getLogger(__name__)

_HIDDEN_LABEL = "-1"


def load_splits(data: str, options: ReadOptions) -> dict[str, Examples]:
    """The splits that have labels. A single file counts as the train split."""
    splits: dict[str, Examples] = {}
    with ExitStack() as files:
        for split, table in _tables(data, options, files):
            if split in splits:
                continue
            own_options = _options_like_train(table, options) if "train" in splits else options
            examples, columns = examples_in(table, own_options) if own_options else (None, options)
            if examples and set(examples.labels) != {_HIDDEN_LABEL}:
                splits[split] = examples
                options = columns if split == "train" else options
            elif split == "train":
                raise DataError(f"{table.source}: its labels are hidden (all are {_HIDDEN_LABEL})")
            else:
                log.info("%s: ignored, since its labels are missing or hidden", table.source)
    return splits


def load_test_examples(data: str, options: ReadOptions) -> Examples:
    return rows_to_report(data, load_splits(data, options))


def rows_to_report(data: str, splits: dict[str, Examples]) -> Examples:
    """A whole file, or else the test split, or else the dev split."""
    is_unsplit = Path(data).exists() and find_splits(Path(data)).get("train") == Path(data)
    examples = splits["train"] if is_unsplit else splits.get("test") or splits.get("dev")
    if not examples:
        raise DataError(f"{data} has no labelled test or dev split; name the file to use")
    return examples


def _options_like_train(table: Table, train: ReadOptions) -> ReadOptions | None:
    """A split is read by train's columns. Without train's label column, it has no labels."""
    names = set(map(fold_name, table.columns))
    if fold_name(train.label_column or "") not in names:
        return None
    return (
        train if fold_name(train.text_column or "") in names else replace(train, text_column=None)
    )


def _tables(data: str, options: ReadOptions, files: ExitStack) -> Iterator[tuple[str, Table]]:
    path = Path(data)
    if path.exists():
        paths = find_splits(path)
        for split in filter(paths.__contains__, ("train", "dev", "test")):
            yield split, files.enter_context(open_table(paths[split], options))
    elif data in SHORT_NAMES or _is_like_hub_id(data):
        yield from hub_tables(data)
    else:
        raise DataError(
            f"there is no file or folder {path}; a hub dataset is written as owner/name, "
            "as owner/name:config, "
            f"or as one of {', '.join(SHORT_NAMES)}"
        )


def _is_like_hub_id(data: str) -> bool:
    """A name that looks like a mistyped path is not sent to the hub."""
    hub_id, config = split_config(data)
    path = Path(hub_id)
    if config and (path / "README.md").is_file():  # a downloaded dataset lists its configs there
        return True
    is_like_path = path.parent.exists() or table_suffix(path)[1:].isalpha()
    return not is_like_path and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", hub_id) is not None
