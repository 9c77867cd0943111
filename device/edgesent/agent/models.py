"""The models that an agent serves."""

import logging
from collections.abc import Callable, Sequence

from edgesent.model import Model

log = logging.getLogger(__name__)


class ModelSet:
    """The loop announces any change to `models`, so a feature may replace one at any time."""

    def __init__(self, loaders: Sequence[Callable[[], Model]] = ()) -> None:
        self._loaders = loaders
        self.models = [load() for load in loaders]

    @property
    def id(self) -> str:
        return ",".join(model.model_id for model in self.models)

    @property
    def default(self) -> Model:
        return self.models[0]

    def reload(self) -> None:
        """A model that fails to load stays as it is."""
        for index, load in enumerate(self._loaders):
            try:
                self.models[index] = load()
            except Exception as error:
                log.error("%s goes on serving: %s", self.models[index].model_id, error)
            else:
                log.info("now serving %s", self.models[index].model_id)
