"""The one check of a stored document's format, and its migration to the current one."""

from collections.abc import Callable, Sequence
from typing import Any

from edgesent.errors import EdgesentError, ModelError

Document = dict[str, Any]
Migration = Callable[[Document], Document]


def migrate(
    stored: Document,
    what: str,
    current: int,
    migrations: Sequence[Migration] = (),
    error: type[EdgesentError] = ModelError,
) -> Document:
    """The document in the current format. `migrations[0]` turns format 1 into 2, and so on."""
    version = stored["format"]
    if type(version) is not int or not 1 <= version <= current:
        raise error(
            f"{what} of format {version}, and this edgesent reads format {current}; "
            "upgrade edgesent"
        )
    for migration in migrations[version - 1 :]:
        stored = migration(stored)
    return stored | {"format": current}
