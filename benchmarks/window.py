"""A napari window whose buttons are pressed as by a user, with a stopwatch. It needs a display."""

import gc
import itertools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import napari
import numpy as np
from qtpy.QtCore import QEventLoop, QTimer
from qtpy.QtWidgets import QFileDialog, QPushButton


class Wait(NamedTuple):
    seconds: float  # until the result is there
    stall: float  # the longest that the window did not answer, until all was quiet again
    collecting: float  # how much of that stall was Python's garbage collector


class Window:
    def __init__(self) -> None:
        self.viewer = napari.Viewer()
        self._runners: list[Any] = []  # whose work the user waits for
        self._followers: list[Any] = []  # which follow by themselves
        self._timers: list[QTimer] = []
        self.segment = self._open("Segment")
        self._followers += [self.segment.warmer, self.segment.tables.runner]
        self._timers.append(self.segment.tables.timer)

    def _open(self, name: str) -> Any:
        _, widget = self.viewer.window.add_plugin_dock_widget("napari-epartition", name)
        self._runners.append(widget.runner)
        return widget

    def open_measure(self) -> None:
        self.measure = self._open("Measure")
        self._runners.append(self.measure.live.runner)
        self._timers.append(self.measure.live.timer)

    def open_folder(self) -> None:
        self.folder = self._open("Folder")
        self._followers += [self.folder.writer, self.folder.form.previewer]
        self._timers.append(self.folder.timer)

    def wait(self, action: Callable[[], object]) -> Wait:
        loop = QEventLoop()
        timer = QTimer(interval=5)
        ticks = [time.perf_counter()]
        busy = []
        collections = []  # when each began and ended

        def collected(*_: object) -> None:
            collections.append(time.perf_counter())

        def tick() -> None:
            ticks.append(time.perf_counter())
            if any(runner.busy for runner in self._runners):
                busy.append(ticks[-1])
            elif not self._is_following():
                loop.quit()

        timer.timeout.connect(tick)
        timer.start()
        gc.callbacks.append(collected)
        action()
        busy.append(time.perf_counter())
        loop.exec()
        gc.callbacks.remove(collected)
        timer.stop()
        shown = next(moment for moment in ticks if moment > busy[-1])
        start, end = max(itertools.pairwise(ticks), key=lambda gap: gap[1] - gap[0])
        within = np.clip(collections, start, end)
        return Wait(shown - ticks[0], end - start, float(np.diff(within)[::2].sum()))

    def _is_following(self) -> bool:
        is_due = any(timer.isActive() for timer in self._timers)
        return is_due or any(runner.busy for runner in self._followers)

    def press(self, widget: Any, text: str, answer: Path | None = None) -> Wait:
        """``answer`` is for the file dialog that the button opens."""
        (button,) = (
            one
            for one in widget.native.findChildren(QPushButton)
            if one.text().split(" (")[0] == text
        )
        with (
            patch.object(QFileDialog, "getSaveFileName", lambda *_: (str(answer), "")),
            patch.object(QFileDialog, "getExistingDirectory", lambda *_: str(answer)),
            patch.object(widget.shell, "failed") as failed,
        ):
            waited = self.wait(button.click)
        if failed.called or (answer and not answer.exists()):
            raise RuntimeError(f"{text} failed: {failed.call_args or widget.shell.message.value}")
        return waited
