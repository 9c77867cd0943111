"""Corpora from the Hugging Face hub."""

import logging
from collections.abc import Iterator
from typing import Any

from edgesent.errors import DataError
from edgesent.examples import SPLIT_NAMES, Examples, ReadOptions, examples_in
from edgesent.tables import Row, Table, cell_text

log = logging.getLogger(__name__)

# Later sources add the splits that earlier ones lack: the official SST-2 hides its test labels.
SHORT_NAMES = {"sst2": ("stanfordnlp/sst2", "SetFit/sst2"), "imdb": ("stanfordnlp/imdb",)}
HIDDEN_LABEL = -1


def load_from_hub(name: str, options: ReadOptions) -> dict[str, Examples]:
    splits: dict[str, Examples] = {}
    for hub_id in SHORT_NAMES.get(name, (name,)):
        for hub_split, dataset in _download(hub_id).items():
            split = SPLIT_NAMES.get(hub_split)
            if split is None or split in splits:
                continue
            if "label" in dataset.column_names and dataset.unique("label") == [HIDDEN_LABEL]:
                log.info("%s: ignored its %s split, whose labels are hidden", hub_id, hub_split)
                continue
            table = Table(f"{hub_id} ({hub_split})", dataset.column_names, _rows(dataset))
            splits[split] = examples_in(table, options)
    return splits


def _download(hub_id: str) -> Any:
    import datasets

    try:
        return datasets.load_dataset(hub_id)
    except Exception as error:  # the hub, its HTTP client and each file format raise their own
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise DataError(
            f"cannot load the dataset {hub_id!r} from the Hugging Face hub ({reason}); "
            "check the name and the connection, or give a file or a folder of splits"
        ) from error


def _rows(dataset: Any) -> Iterator[Row]:
    class_names = {name: getattr(kind, "names", None) for name, kind in dataset.features.items()}
    for number, record in enumerate(dataset, start=1):
        cells = []
        for column, value in record.items():
            if (names := class_names[column]) and value is not None:
                value = None if value == HIDDEN_LABEL else names[value]
            cells.append(cell_text(value))
        yield Row(number, cells)
