"""A layer's table, which is measured again whenever the layer has been left alone for a moment."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from psygnal import Signal
from qtpy.QtCore import QTimer

from .output import Output
from .runner import Runner
from .shell import Shell
from .state.measuring import KEYS, as_features

SETTLE = 150  # milliseconds


class LiveTable:
    measured = Signal(object)

    def __init__(self, shell: Shell) -> None:
        self.runner = Runner(shell.message.native)
        self.timer = QTimer(self.runner, singleShot=True, interval=SETTLE)
        self._shell = shell
        self._prepare: Callable[[], Callable[[], pd.DataFrame]] | None = None
        self.timer.timeout.connect(lambda: shell.attempt(self._measure))
        self.runner.failed.connect(shell.failed)
        shell.message.native.destroyed.connect(self.timer.stop)

    def follow(self, prepare: Callable[[], Callable[[], pd.DataFrame]] | None) -> None:
        """``prepare`` reads the layers, and gives the work for another thread."""
        self._prepare = prepare
        self.runner.cancel()
        self.timer.start()

    def _measure(self) -> None:
        if self._prepare:
            self.runner.start(self._prepare(), self.measured.emit)

    def close(self) -> None:
        self._prepare = None
        self.runner.close()


def frame_in_view(viewer: Any, output: Output) -> int:
    axes = output.segmentation.image.label_axes
    here = output.placement.position(output.layer.world_to_data(viewer.dims.point))
    return round(here[axes.index("T")]) if "T" in axes else 0


class Features:
    """Gives a result's layer the rows of the frame that is in view: ids restart in each."""

    def __init__(self, viewer: Any) -> None:
        self._viewer = viewer
        self._output: Output | None = None
        self._table = pd.DataFrame()
        self._time = 0
        viewer.dims.events.current_step.connect(self._follow_frame)

    def show(self, output: Output | None, table: pd.DataFrame) -> None:
        self._output = output
        self._table = table
        if output:
            self._publish(output)

    def _follow_frame(self) -> None:
        if self._output and frame_in_view(self._viewer, self._output) != self._time:
            self._publish(self._output)

    def _publish(self, output: Output) -> None:
        self._time = frame_in_view(self._viewer, output)
        features = as_features(self._table, self._time)
        own = {*features}
        added = output.added_columns(own)
        if not added.empty:
            features = features.merge(added, "left", KEYS)
        output.own_columns = own
        output.layer.features = features
