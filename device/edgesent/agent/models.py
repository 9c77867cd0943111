"""The models that an agent serves."""

import logging
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from edgesent.errors import ModelError
from edgesent.model import Model

if TYPE_CHECKING:
    from edgesent.classifier import Classifier

log = logging.getLogger(__name__)


class ModelSet:
    """The loop announces any change to `current`, so a feature may make one at any time."""

    def __init__(self, load: Callable[[], Model] | None = None) -> None:
        """Without `load` it serves nothing, which is enough to check settings."""
        self._load = load
        self._overrides: Sequence[Classifier] = ()
        self.id = ""
        self.languages: dict[str, str] = {}
        if load:
            self._serve(load(), ())

    def override(self, classifiers: Sequence["Classifier"]) -> None:
        """Serve these for their languages, and the configured models for all other languages."""
        self._serve(self._configured, tuple(classifiers))

    def reload(self) -> None:
        """If a model fails to load, all stay as they are."""
        assert self._load
        try:
            self._serve(self._load(), self._overrides)
        except Exception as error:
            log.error("%s goes on serving: %s", self.id, error)
        else:
            log.info("now serving %s", self.id)

    def _serve(self, configured: Model, overrides: Sequence["Classifier"]) -> None:
        current = configured
        if overrides:
            from edgesent.classifier import Classifier  # the console must not load the runtime

            if not isinstance(configured, Classifier):
                raise ModelError(f"a model file cannot replace a part of {configured.model_id}")
            current = configured.overridden_by(*overrides)
        self._configured: Model = configured
        self.current: Model = current
        self._overrides, self.id, self.languages = overrides, current.model_id, dict(current.models)
