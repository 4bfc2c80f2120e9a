"""A histogram or a scatter plot of columns, with a threshold that can be dragged."""

from html import escape

import numpy as np
from pyqtgraph import InfiniteLine, mkPen
from qtpy.QtCore import Signal

from ..images import boxes
from ..runtime.arrays import Array
from .plots import CONNECT, CUT, Plot

BINS = 60
MOST_POINTS = 20_000  # more would only be slow to draw
TAILS = (0.1, 99.9)  # percentiles: a few outliers do not squeeze the rest


class Distribution(Plot):
    dragged = Signal(float)
    dropped = Signal(float)

    def __init__(self) -> None:
        super().__init__("", "")
        self.setToolTip("With 'positive' ticked, drag the orange line.")
        for side in ("left", "bottom"):
            self.getAxis(side).enableAutoSIPrefix(False)
        self.bars = self.plot(stepMode="center", fillLevel=0, brush=f"{CONNECT}90", pen=CONNECT)
        self.points = self.plot(
            pen=None, symbol="o", symbolSize=4, symbolPen=None, symbolBrush=f"{CONNECT}90"
        )
        self.line = InfiniteLine(
            movable=True, pen=mkPen(CUT, width=3), hoverPen=mkPen(CUT, width=6)
        )
        self.addItem(self.line, ignoreBounds=True)
        self.line.sigDragged.connect(lambda: self.dragged.emit(self.line.value()))
        self.line.sigPositionChangeFinished.connect(lambda: self.dropped.emit(self.line.value()))
        self.show_threshold(None)

    def show_histogram(self, name: str, values: Array) -> None:
        values = values[np.isfinite(values)]
        limits = np.percentile(values, TAILS) if len(values) else (0, 1)
        counts, edges = np.histogram(values.clip(*limits), BINS)
        self.points.setData([], [])
        self.bars.setData(edges, counts)
        self._label(name, "cells")

    def show_scatter(self, names: tuple[str, str], x: Array, y: Array) -> None:
        shown = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
        shown = shown[boxes.spread(len(shown), MOST_POINTS)] if len(shown) else shown
        self.bars.setData([0, 0], [0])
        self.bars.clear()
        self.points.setData(x[shown], y[shown])
        self._label(*names)

    def _label(self, bottom: str, left: str) -> None:
        self.setLabels(bottom=escape(bottom), left=escape(left))
        self.enableAutoRange()

    def show_threshold(self, level: float | None) -> None:
        self.line.setVisible(level is not None)
        if level is not None:
            self.line.setValue(level)
