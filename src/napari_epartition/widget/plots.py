"""The energy per iteration, and the edge weights in their two classes."""

from collections.abc import Sequence

import numpy as np
import qtpy  # noqa: F401  (pyqtgraph takes the Qt binding that is already imported)
from napari.utils.theme import get_theme
from pyqtgraph import PlotWidget, TextItem, mkPen

from ..engine.solution import BINS, Report
from ..runtime.monitor import Iteration

CONNECT = "#3d9be9"
CUT = "#f08a24"
EDGES = np.linspace(0, 1, BINS + 1)


class Plot(PlotWidget):
    def __init__(self, bottom: str, left: str) -> None:
        super().__init__(enableMenu=False)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setMinimumHeight(170)
        self.setLabels(bottom=bottom, left=left)

    def set_theme(self, name: str) -> None:
        theme = get_theme(name)
        self.setBackground(theme.background.as_hex())
        self._ink = theme.text.as_hex()
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(self._ink)
            self.getAxis(side).setTextPen(self._ink)


class EnergyPlot(Plot):
    def __init__(self) -> None:
        super().__init__("iteration", "energy")
        self.setToolTip(
            "How badly the borders fit into 'weak' and 'strong', after each round. "
            "It falls until nothing improves."
        )
        self.getAxis("left").enableAutoSIPrefix(False)
        self.curve = self.plot(
            pen=mkPen(CUT, width=2), symbol="o", symbolSize=7, symbolBrush=CUT, symbolPen=None
        )
        self.caption = TextItem(anchor=(0, 0))
        self.caption.setParentItem(self.getViewBox())

    def set_theme(self, name: str) -> None:
        super().set_theme(name)
        self.caption.setColor(self._ink)

    def show_history(self, history: Sequence[Iteration]) -> None:
        steps = np.arange(1, len(history) + 1)
        energies = np.array([step.energy for step in history])
        self.curve.setData(steps, energies)
        self.getAxis("bottom").setTicks(
            [[(step, str(step)) for step in steps[:: 1 + len(steps) // 10]]]
        )
        spread = max(np.ptp(energies), 0.01 * energies[0], 1e-9)
        self.setRange(
            xRange=(0.7, len(steps) + 0.3),
            yRange=(energies[-1] - 0.2 * spread, energies[0] + spread),
        )
        last = history[-1]
        self.caption.setText(
            f"weak borders: {last.mean_connect:.2f}\nstrong borders: {last.mean_cut:.2f}"
        )


class WeightPlot(Plot):
    def __init__(self) -> None:
        super().__init__("border strength", "share of borders")
        self.setToolTip(
            "All candidate borders by strength: blue ones were dissolved, orange ones kept. "
            "Two humps far apart mean a clear result."
        )
        self.getAxis("left").enableAutoSIPrefix(False)
        self.addLegend(offset=(20, 1), colCount=2)
        self.bars = [
            self.plot(
                EDGES,
                0 * EDGES[1:],
                stepMode="center",
                fillLevel=0,
                brush=f"{colour}90",
                pen=colour,
                name=name,
            )
            for name, colour in (("connect", CONNECT), ("cut", CUT))
        ]
        self.line = self.addLine(x=0.5, pen="#888")

    def set_theme(self, name: str) -> None:
        super().set_theme(name)
        for _, label in self.plotItem.legend.items:
            label.setText(label.text, color=self._ink)

    def show_weights(self, report: Report) -> None:
        connect, cut = report.histogram
        total = (connect + cut).sum() or 1
        for bars, lengths in zip(self.bars, (connect, cut), strict=True):
            bars.setData(EDGES, lengths / total)
        self.setYRange(0, 1.3 * max(connect.max(), cut.max(), 1) / total)
        self.line.setValue(report.threshold)
