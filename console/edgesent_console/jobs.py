"""The work that goes on beside the web server."""

import logging
import threading
from collections.abc import Callable

from edgesent.errors import EdgesentError

log = logging.getLogger(__name__)

_RETRY_SECONDS = 2


class Job(threading.Thread):
    """Repeats a step until it is stopped. A step that fails is tried again."""

    def __init__(
        self,
        purpose: str,
        step: Callable[[], None],
        close: Callable[[], None] = lambda: None,
        pause: float = 0,
    ) -> None:
        super().__init__(name=purpose, daemon=True)
        self._step, self._close, self._pause = step, close, pause
        self._stopping = threading.Event()
        self.problem: str | None = None

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._step()
                self.problem = None
            except Exception as error:
                problem = f"Cannot {self.name}: {error}."
                if problem != self.problem:
                    log.warning(problem, exc_info=not isinstance(error, EdgesentError))
                self.problem = problem
            self._stopping.wait(_RETRY_SECONDS if self.problem else self._pause)
        self._close()
