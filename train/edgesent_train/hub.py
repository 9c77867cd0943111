"""Corpora from the Hugging Face hub."""

import re
from collections.abc import Iterator
from typing import Any

from edgesent.errors import DataError
from edgesent.tables import Row, Table, typed_row
from edgesent.tables.folders import SPLIT_NAMES

# Later sources add the splits that earlier ones lack: the official SST-2 hides its test labels.
SHORT_NAMES = {"sst2": ("stanfordnlp/sst2", "SetFit/sst2"), "imdb": ("stanfordnlp/imdb",)}


def hub_tables(name: str) -> Iterator[tuple[str, Table]]:
    """Each split's name and table, train first. A split may come more than once."""
    for hub_id in SHORT_NAMES.get(name, (name,)):
        datasets = _download(hub_id)
        for hub_split in filter(datasets.__contains__, SPLIT_NAMES):
            dataset, source = datasets[hub_split], f"{hub_id} ({hub_split})"
            yield SPLIT_NAMES[hub_split], Table(source, dataset.column_names, _rows(dataset))


def _download(name: str) -> Any:
    import datasets

    hub_id, config = split_config(name)
    try:
        try:
            return datasets.load_dataset(hub_id, config)
        except ValueError:  # as for a config that is missing or unknown
            configs = datasets.get_dataset_config_names(hub_id)
            if config in configs or (config is None and len(configs) < 2):
                raise
    except Exception as error:  # the hub, its HTTP client and each file format raise their own
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise DataError(
            f"cannot load the dataset {hub_id!r} from the Hugging Face hub ({reason}), and there "
            "is no such path; check the name and the connection, or give a file or a folder"
        ) from error
    raise DataError(
        f"the dataset {hub_id!r} has the configurations {', '.join(configs)}; "
        f"name one of them after a colon, as in {hub_id}:{configs[0]}"
    )


def split_config(name: str) -> tuple[str, str | None]:
    """A dataset and its configuration, from owner/name or owner/name:config."""
    found = re.fullmatch(r"(.+):([\w.-]+)", name)
    return (found[1], found[2]) if found else (name, None)


def _rows(dataset: Any) -> Iterator[Row]:
    """Class numbers become their names. A hidden class is -1, and stays so."""
    names = {
        column: dict(enumerate(kind.names))
        for column, kind in dataset.features.items()
        if hasattr(kind, "names")
    }
    for number, record in enumerate(dataset, start=1):
        values = (names[c].get(v, v) if c in names else v for c, v in record.items())
        yield typed_row(number, list(values))
