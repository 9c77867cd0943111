"""The work that goes on beside the web server."""

import logging
import threading
from collections.abc import Callable, Iterator

from edgesent.errors import EdgesentError

log = logging.getLogger(__name__)

_RETRY_SECONDS = 2


class Job(threading.Thread):
    """Runs an endless generator, and starts it again if it fails.

    At each `yield`, the work says that it is well and can be stopped, and how long to pause.
    """

    def __init__(self, purpose: str, work: Callable[[], Iterator[float]]) -> None:
        super().__init__(name=purpose, daemon=True)
        self._work = work
        self._stopping = threading.Event()
        self.problem: str | None = None

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        while not self._stopping.wait(_RETRY_SECONDS if self.problem else 0):
            try:
                for seconds in self._work():
                    self.problem = None
                    if self._stopping.wait(seconds):
                        return
            except Exception as error:
                problem = f"Cannot {self.name}: {error}."
                if problem != self.problem:
                    log.warning(problem, exc_info=not isinstance(error, EdgesentError))
                self.problem = problem
