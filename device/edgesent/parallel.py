"""A lazy `map` over several processes, in order and in bounded memory."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from typing import Any, TypeVar

from edgesent.errors import EdgesentError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_TASKS_PER_WORKER = 2  # one to work on, and the next

_function: Callable[[Any], Any]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(
    function: Callable[[Task], Outcome], tasks: Iterable[Task], workers: int
) -> Iterator[Outcome]:
    """`function` is sent to each worker once. `Executor.map` would take all the tasks at once."""
    context = multiprocessing.get_context("spawn")  # pyarrow has threads, so a fork is not safe
    pool = ProcessPoolExecutor(workers, context, _start_worker, (pickle.dumps(function),))
    running: deque[Future[Outcome]] = deque()
    try:
        for task in tasks:
            running.append(pool.submit(_work, task))
            if len(running) > _TASKS_PER_WORKER * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except BrokenExecutor:
        raise EdgesentError("a worker process died, perhaps of low memory; try --jobs 1") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(pickled_function: bytes) -> None:
    global _function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops the workers
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # for the runtime's greeting
    _function = pickle.loads(pickled_function)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(task: object) -> Any:
    return _function(task)
