"""Timing and printing."""

import time
from collections.abc import Callable
from typing import Any


def header(*names: str) -> None:
    row(*names)
    print("|" + "---|" * len(names))


def row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def timed(work: Callable[..., Any], *args: Any, **options: Any) -> tuple[float, Any]:
    """The least time of up to five calls, in seconds, and the result. Long work is run
    less often.
    """
    times: list[float] = []
    while len(times) < 5 and sum(times) < 8:
        start = time.perf_counter()
        result = work(*args, **options)
        times.append(time.perf_counter() - start)
    return min(times), result
