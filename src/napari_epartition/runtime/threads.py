"""Work on all cores. How work is divided never depends on their number, so neither do results."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from .progress import Progress, Steps, finish

T = TypeVar("T")
R = TypeVar("R")

HEARTBEAT = 0.05  # seconds between events while waiting for other threads
_thread = threading.local()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_worker() -> bool:
    """Whether this thread is one of several that already share the cores."""
    return getattr(_thread, "is_worker", False)


@contextmanager
def as_worker() -> Iterator[None]:
    before, _thread.is_worker = is_worker(), True
    try:
        yield
    finally:
        _thread.is_worker = before


def until(stop: threading.Event, steps: Steps[R]) -> R:
    """Run to the end, unless another thread sets ``stop``."""

    def check(_: Progress) -> None:
        if stop.is_set():
            raise CancelledError

    return finish(steps, check)


def in_threads(stage: str, work: Callable[[T], R], items: Iterable[T]) -> Steps[list[R]]:
    """``work`` on each item, in order. Each call should be short: it is not interrupted."""
    parts = list(items)
    results = []
    yield Progress(stage, 0, len(parts))
    if len(parts) < 2 or is_worker():
        for part in parts:
            results.append(work(part))
            yield Progress(stage, len(results), len(parts))
        return results

    def run(part: T) -> R:
        with as_worker():
            return work(part)

    pool = ThreadPoolExecutor(cores())
    try:
        for future in [pool.submit(run, part) for part in parts]:
            while wait([future], HEARTBEAT).not_done:
                yield Progress(stage, len(results), len(parts))
            results.append(future.result())
            yield Progress(stage, len(results), len(parts))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
