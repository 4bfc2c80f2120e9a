"""Long work is a generator of progress events, so that its caller can report and cancel."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from typing import NamedTuple, TypeAlias, TypeVar

T = TypeVar("T")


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


Steps: TypeAlias = Generator[Progress, None, T]


def finish(steps: Steps[T], report: Callable[[Progress], object] | None = None) -> T:
    """Run to the end. If ``report`` raises, the work is stopped and cleaned up."""
    with closing(steps):
        while True:
            try:
                event = next(steps)
            except StopIteration as end:
                return end.value
            if report:
                report(event)


def within(part: str, steps: Steps[T]) -> Steps[T]:
    """The same work, with the name of a frame or a file before each stage."""
    with closing(steps):
        while True:
            try:
                event = next(steps)
            except StopIteration as end:
                return end.value
            yield event._replace(stage=f"{part}: {event.stage}")
