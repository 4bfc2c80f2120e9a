"""Run one job at a time in a napari thread worker, and let it be cancelled."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from napari.qt.threading import create_worker
from qtpy.QtCore import QCoreApplication, QObject, Signal

from ..runtime.monitor import Progress, watching
from ..runtime.threads import Cancelled

PAUSE = 0.05  # seconds between reports to the window


@dataclass
class _Job:
    work: Callable[[], Any]
    then: Callable[[Any], object]
    stop: threading.Event = field(default_factory=threading.Event)
    result: Any = None
    error: Exception | None = None
    last_shown: float = 0.0

    def run(self, show: Callable[[Progress], object]) -> None:
        def monitor(event: Progress) -> None:
            if self.stop.is_set():
                raise Cancelled
            if event.history or time.monotonic() > self.last_shown + PAUSE:
                self.last_shown = time.monotonic()
                show(event)

        try:
            with watching(monitor):
                self.result = self.work()
        except Cancelled:
            pass
        except Exception as error:  # for the window's thread: napari's worker drops a RuntimeError
            self.error = error


class Runner(QObject):
    """Starting a new job cancels the old one, and waits in line until that has stopped."""

    progressed = Signal(object)
    failed = Signal(object)
    busy_changed = Signal(bool)
    # From the job's thread. It is passed on in ours, so that none arrives after `close`.
    _reported = Signal(object)

    def __init__(self, owner: Any) -> None:
        """``owner`` is the Qt widget with which the work ends."""
        super().__init__()
        self._job: _Job | None = None
        self._next: _Job | None = None
        self._reported.connect(self.progressed)
        owner.destroyed.connect(self.close)
        QCoreApplication.instance().aboutToQuit.connect(self.close)

    @property
    def busy(self) -> bool:
        return self._job is not None

    def start(self, work: Callable[[], Any], then: Callable[[Any], object]) -> None:
        """``then`` gets the result, on the window's thread, unless the job fails or is stopped."""
        self.cancel()
        self._next = _Job(work, then)
        if not self.busy:
            self._start_next()

    def cancel(self) -> None:
        self._next = None
        if self._job:
            self._job.stop.set()

    def close(self) -> None:
        """Cancel, and tell no one any more: the window is going."""
        self.blockSignals(True)
        self.cancel()

    def _start_next(self) -> None:
        self._job = self._next
        self._next = None
        worker = create_worker(self._work, _start_thread=False)
        worker.finished.connect(self._finished)
        worker.start()
        self.busy_changed.emit(True)

    def _work(self) -> None:
        if self._job:
            self._job.run(self._reported.emit)

    def _finished(self) -> None:
        if self._next:
            self._start_next()
            return
        job = self._job
        self._job = None
        self.busy_changed.emit(False)
        if job is None or job.stop.is_set():
            return
        if job.error:
            self.failed.emit(job.error)
        else:
            job.then(job.result)
