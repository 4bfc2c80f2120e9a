"""Run long tasks on the user's dask cluster, if there is a client, and else in threads."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from .monitor import report
from .threads import HEARTBEAT, as_worker, in_threads


def scheduled[T, R](
    stage: str, work: Callable[[T], R], items: Sequence[T], memory: float = 0
) -> list[R]:
    """``work`` on each item, in order. One task takes about ``memory`` bytes."""
    import dask

    if dask.config.get("scheduler", None) == "dask.distributed":  # as a Client sets it
        return _on_cluster(stage, work, items)
    return in_threads(stage, work, items, memory)


def _run[T, R](work: Callable[[T], R], item: T) -> R:
    with as_worker():
        return work(item)


def _on_cluster[T, R](stage: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    from distributed import get_client, wait

    client = get_client()
    shared = client.submit(lambda: work, pure=False)  # sent once, and again if its worker dies
    futures = [client.submit(_run, shared, item, pure=False) for item in items]
    try:
        waiting = set(futures)
        while waiting:
            report(stage, len(futures) - len(waiting), len(futures))
            with suppress(TimeoutError):
                finished, waiting = wait(waiting, 4 * HEARTBEAT, "FIRST_COMPLETED")
                failed = [future for future in finished if future.status != "finished"]
                client.gather(failed)  # raises their error
        return client.gather(futures)
    finally:
        client.cancel([*futures, shared])
