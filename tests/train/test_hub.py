import datasets
import pytest

from edgesent import DataError
from edgesent.tables import ReadOptions
from edgesent_train import hub
from edgesent_train.sources import load_splits
from support.corpora import write_json_lines

CARD = """---
configs:
- config_name: irony
  data_files: irony/train.jsonl
- config_name: sentiment
  data_files: sentiment/train.jsonl
---
"""


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    for config in ("irony", "sentiment"):
        (folder := tmp_path / "tweets" / config).mkdir(parents=True)
        write_json_lines(folder / "train.jsonl", [{"text": config, "label": 1}])
    (tmp_path / "tweets" / "README.md").write_text(CARD)
    return tmp_path / "tweets"


def test_a_colon_names_a_configuration(dataset):
    assert load_splits(f"{dataset}:sentiment", ReadOptions())["train"].texts == ["sentiment"]


@pytest.mark.parametrize("config", ["", ":emoji"])
def test_a_missing_or_unknown_configuration_lists_them(dataset, config):
    with pytest.raises(DataError, match=r"configurations irony, sentiment; .*tweets:irony$"):
        list(hub.hub_tables(f"{dataset}{config}"))
