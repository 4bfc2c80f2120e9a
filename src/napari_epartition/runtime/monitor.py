"""Progress and cancelling.

Long work calls `report` between its short steps. Whoever started it gets those events by
`watching`, and cancels the work by raising an exception there.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Iteration(NamedTuple):
    """The state of an edge partition after one label step and one update of the means."""

    energy: float
    mean_connect: float
    mean_cut: float
    regions: int


class Progress(NamedTuple):
    """``done`` of ``total`` parts of a stage are finished. A total of 0 is unknown."""

    stage: str
    done: int = 0
    total: int = 0
    history: tuple[Iteration, ...] = ()


type Monitor = Callable[[Progress], object]

_monitor: ContextVar[Monitor] = ContextVar("monitor", default=lambda _: None)  # one to a thread


def current_monitor() -> Monitor:
    return _monitor.get()


def report(stage: str, done: int = 0, total: int = 0, history: tuple[Iteration, ...] = ()) -> None:
    _monitor.get()(Progress(stage, done, total, history))


@contextmanager
def watching(monitor: Monitor | None) -> Iterator[None]:
    """Send this thread's events to a monitor. With None, they go on to the present one."""
    token = _monitor.set(monitor or _monitor.get())
    try:
        yield
    finally:
        _monitor.reset(token)


@contextmanager
def within(part: str) -> Iterator[None]:
    """Put the name of a frame or a file, unless it is empty, before each stage."""
    outer = _monitor.get()

    def renamed(event: Progress) -> None:
        outer(event._replace(stage=f"{part}: {event.stage}"))

    with watching(renamed if part else outer):
        yield
