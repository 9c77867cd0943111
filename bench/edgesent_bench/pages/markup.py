"""Old names, until their users have switched."""

from edgesent_bench.reports.markup import Child, note, page, section, table, tag, with_interval

__all__ = ["Child", "note", "page", "section", "table", "tag", "with_interval"]
