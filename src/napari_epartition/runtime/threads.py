"""Work on all cores. How work is divided never depends on their number, so neither do results."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar

import psutil

from .monitor import Progress, report, watching

HEARTBEAT = 0.05  # seconds between events while waiting for other threads
_is_worker = ContextVar("is_worker", default=False)
_pools = threading.local()


class Cancelled(BaseException):
    """Ends work that is no longer wanted. Like Ctrl-C, it is no error for the work to handle."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_worker() -> bool:
    """Whether this thread is one of several that already share the cores."""
    return _is_worker.get()


@contextmanager
def as_worker() -> Iterator[None]:
    token = _is_worker.set(True)
    try:
        yield
    finally:
        _is_worker.reset(token)


def in_threads[T, R](
    stage: str, work: Callable[[T], R], items: Iterable[T], memory: float = 0
) -> list[R]:
    """``work`` on each item, in order.

    If a task takes much ``memory``, in bytes, only as many run at once as there is room for.
    """
    parts = list(items)
    results: list[R] = []
    report(stage, 0, len(parts))
    if len(parts) < 2 or is_worker():
        for part in parts:
            results.append(work(part))
            report(stage, len(results), len(parts))
        return results

    stop = threading.Event()

    def check(_: Progress) -> None:
        if stop.is_set():
            raise Cancelled

    def run(part: T) -> R:
        with as_worker(), watching(check):
            return work(part)

    pool = _pool(_thread_count(memory))
    futures = []
    try:
        futures += [pool.submit(run, part) for part in parts]
        for future in futures:
            while wait([future], HEARTBEAT).not_done:
                report(stage, len(results), len(parts))
            results.append(future.result())
            report(stage, len(results), len(parts))
    finally:
        stop.set()
        wait([future for future in futures if not future.cancel()])
    return results


def _pool(size: int) -> ThreadPoolExecutor:
    """Kept, since starting threads would take a fifth of a small image's time.

    Each calling thread has its own, so that a short job never waits behind a long one. So has each
    process, since a forked one lacks the threads.
    """
    pools: dict[str, ThreadPoolExecutor] = vars(_pools)
    key = f"{size} threads of {os.getpid()}"
    if key not in pools:
        pools[key] = ThreadPoolExecutor(size)
    return pools[key]


def _thread_count(memory: float) -> int:
    if not memory:
        return cores()
    fitting = psutil.virtual_memory().available / 2 // memory
    return int(max(1, min(cores(), fitting)))
