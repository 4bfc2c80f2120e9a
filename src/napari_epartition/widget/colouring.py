"""Colour a Labels layer by a column, and say what the colours mean."""

from typing import Any

import numpy as np
from napari.utils.colormaps import CyclicLabelColormap, DirectLabelColormap, ensure_colormap
from qtpy.QtWidgets import QHBoxLayout, QLabel, QWidget

from ..runtime.arrays import Array
from .controls import plain_text

NO_VALUE = (0.5, 0.5, 0.5, 1.0)
NEGATIVE = (0.24, 0.61, 0.91, 1.0)
POSITIVE = (0.94, 0.54, 0.14, 1.0)
MOST_LISTED = 2**16 - 2  # ids that napari takes a plain list of colours for


def by_value(shares: Array) -> Array:
    """From 0 to 1."""
    colours = ensure_colormap("viridis").map(np.nan_to_num(shares).clip(0, 1))
    colours[np.isnan(shares)] = NO_VALUE
    return np.asarray(colours)


def by_gate(is_positive: Array) -> Array:
    return np.where(is_positive[:, None], POSITIVE, NEGATIVE)


def label_colours(ids: Array, colours: Array) -> Any:
    highest = int(ids.max(initial=1))
    if highest > MOST_LISTED:
        known = dict(zip(ids.tolist(), colours, strict=True))
        return DirectLabelColormap(color_dict=known | {None: NO_VALUE, 0: "transparent"})
    listed = np.full((highest + 2, 4), NO_VALUE, np.float32)
    listed[0] = 0
    listed[ids] = colours
    return CyclicLabelColormap(colors=listed)


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.low = QLabel()
        self.high = QLabel()
        self._bar = QLabel()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.low)
        layout.addWidget(self._bar, 1)
        layout.addWidget(self.high)
        plain_text(self)
        self.hide()

    def describe(self, low: str, high: str, colours: Array) -> None:
        """The colours lie side by side between the two texts."""
        stops = []
        for place, colour in enumerate(colours):
            red, green, blue, _ = (255 * colour).astype(int)
            for edge in (place + 0.001, place + 0.999):
                stops.append(f"stop:{edge / len(colours):.4f} rgb({red},{green},{blue})")
        self._bar.setStyleSheet(f"background: qlineargradient(x1:0, x2:1, {', '.join(stops)})")
        self.low.setText(low)
        self.high.setText(high)
        self.show()
