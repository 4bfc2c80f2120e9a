"""Run long tasks with dask: on the user's cluster if there is a client, and else in threads."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, TypeVar

import psutil

from .progress import Progress, Steps, finish
from .threads import HEARTBEAT, as_worker, cores, until

T = TypeVar("T")
R = TypeVar("R")


def require_memory(needed: float, what: str, advice: str) -> None:
    """Refuse work that would not fit, before it starts."""
    free = psutil.virtual_memory().available
    if needed > free:
        raise MemoryError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            f"is free. {advice}"
        )


def scheduled(
    stage: str, work: Callable[[T], Steps[R]], items: Sequence[T], memory: float = 1
) -> Steps[list[R]]:
    """``work`` on each item, in order. One task takes about ``memory`` bytes."""
    if "distributed" in sys.modules:
        try:
            client = sys.modules["distributed"].get_client()
        except ValueError:
            pass
        else:
            return _on_cluster(client, stage, work, items)
    return locally(stage, work, items, memory)


def locally(
    stage: str, work: Callable[[T], Steps[R]], items: Sequence[T], memory: float
) -> Steps[list[R]]:
    """In as many threads as there are cores, and memory for."""
    import dask.threaded

    stop, done = threading.Event(), list[int]()

    def task(index: int) -> R:
        with as_worker():
            result = until(stop, work(items[index]))
        done.append(index)
        return result

    graph = {(stage, index): (task, index) for index in range(len(items))}
    workers = int(max(1, min(cores(), psutil.virtual_memory().available / 2 // memory)))
    with ThreadPoolExecutor(workers) as pool, ThreadPoolExecutor(1) as caller:
        results = caller.submit(dask.threaded.get, graph, list(graph), pool=pool)
        try:
            while wait([results], HEARTBEAT).not_done:
                yield Progress(stage, len(done), len(items))
        finally:
            stop.set()
    return list(results.result())


def _run(work: Callable[[T], Steps[R]], item: T) -> R:
    with as_worker():
        return finish(work(item))


def _on_cluster(
    client: Any, stage: str, work: Callable[[T], Steps[R]], items: Sequence[T]
) -> Steps[list[R]]:
    from distributed import wait as wait_for

    shared = client.submit(lambda: work, pure=False)  # sent once, and again if its worker dies
    futures = [client.submit(_run, shared, item, pure=False) for item in items]
    try:
        waiting = set(futures)
        while waiting:
            yield Progress(stage, len(futures) - len(waiting), len(futures))
            with suppress(TimeoutError):
                finished, waiting = wait_for(waiting, 4 * HEARTBEAT, "FIRST_COMPLETED")
                client.gather([future for future in finished if future.status != "finished"])
        return client.gather(futures)
    finally:
        client.cancel([*futures, shared])
