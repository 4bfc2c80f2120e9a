"""Run one piece of work at a time in a napari thread worker, and let it be cancelled."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from napari.qt.threading import create_worker
from qtpy.QtCore import QCoreApplication, QObject, Signal

from ..runtime.progress import Progress, Steps

PAUSE = 0.05  # seconds between reports to the window


def _reports(steps: Steps[Any], stop: threading.Event, outcome: list[Any]) -> Iterator[Progress]:
    """The outcome travels beside the worker, which would swallow a RuntimeError."""
    last = 0.0
    try:
        with closing(steps):
            while not stop.is_set():
                event = next(steps)
                if event.history or time.monotonic() > last + PAUSE:
                    last = time.monotonic()
                    yield event
    except StopIteration as end:
        outcome.append(end.value)
    except Exception as error:
        outcome.append(error)


class Runner(QObject):
    """Starting new work cancels the old, and waits in line until that has stopped."""

    progressed = Signal(object)
    failed = Signal(object)
    busy_changed = Signal(bool)

    def __init__(self, owner: Any) -> None:
        """``owner`` is the Qt widget with which the work ends."""
        super().__init__()
        owner.destroyed.connect(self.close)
        self._worker: Any = None
        self._next: tuple[Steps[Any], Callable[[Any], object]] | None = None
        self._stop = threading.Event()
        self._outcome: list[Any] = []
        self._then: Callable[[Any], object] = print
        QCoreApplication.instance().aboutToQuit.connect(self.close)

    @property
    def busy(self) -> bool:
        return self._worker is not None

    def start(self, steps: Steps[Any], then: Callable[[Any], object]) -> None:
        """``then`` gets the result, on the window's thread, unless the work fails or is
        cancelled.
        """
        if self.busy:
            self._stop.set()
            self._next = steps, then
            return
        self._stop, self._outcome, self._then = threading.Event(), [], then
        self._worker = create_worker(
            _reports, steps, self._stop, self._outcome, _start_thread=False
        )
        self._worker.yielded.connect(self.progressed)
        self._worker.finished.connect(self._finished)
        self._worker.start()
        self.busy_changed.emit(True)

    def cancel(self) -> None:
        self._next = None
        self._stop.set()

    def close(self) -> None:
        """Cancel, and tell no one any more: the window is going."""
        self.blockSignals(True)
        self.cancel()

    def _finished(self) -> None:
        outcome, then, following = self._outcome[:], self._then, self._next
        self._outcome.clear()
        self._worker, self._next, self._then = None, None, print
        if following:
            self.start(*following)
            return
        self.busy_changed.emit(False)
        if outcome and not self._stop.is_set():
            (self.failed.emit if isinstance(outcome[0], Exception) else then)(outcome[0])
