"""Refuse work that would not fit in memory, before it starts."""

import psutil

ALWAYS_FREE = 50e6  # bytes. Asking for less would be a noticeable part of a small run.


def require_memory(needed: float, what: str, advice: str) -> None:
    if needed < ALWAYS_FREE:
        return
    free = psutil.virtual_memory().available
    if needed > free:
        raise MemoryError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            f"is free. {advice}"
        )
