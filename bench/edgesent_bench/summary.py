"""Old names, until their users have switched."""

from typing import Any

from edgesent_bench.reports.tables import TextTable, ensemble_table
from edgesent_bench.results.ensemble import EnsembleResult
from edgesent_bench.results.loading import from_json


def ensemble_sheet(result: dict[str, Any]) -> TextTable:
    table = ensemble_table(from_json(EnsembleResult, result))
    return table._replace(head=table.head[1:])
