"""The Table tab: measurements as the layer's features, to view, sort, save and colour by."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from magicgui import widgets
from napari.utils.colormaps import DirectLabelColormap, ensure_colormap, label_colormap
from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt, QTimer
from qtpy.QtWidgets import QTableView

from ..measurements.csv_file import write_table
from ..results import tables
from ..results.segmentation import Segmentation
from ..results.writing import save_labels
from .controls import ask_to_save, group, holder, narrow, row, tip
from .output import Output
from .runner import Runner
from .shell import Shell

BY_ID = "id"
SETTLE = 150  # milliseconds after an edit before the table is measured again
KEYS = ["frame", "label"]


class TableModel(QAbstractTableModel):
    table = pd.DataFrame()

    def show(self, table: pd.DataFrame) -> None:
        self.beginResetModel()
        self.table = table
        self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.table)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return self.table.shape[1]

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        value = self.table.iat[index.row(), index.column()]
        return f"{value:.6g}" if isinstance(value, float) else str(value)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        named = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return str(self.table.columns[section]) if named and section < self.table.shape[1] else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if 0 <= column < self.table.shape[1]:
            rising = order == Qt.SortOrder.AscendingOrder
            self.show(
                self.table.sort_values(self.table.columns[column], ascending=rising, kind="stable")
            )


class TablePanel:
    def __init__(self, shell: Shell, counted: Callable[[int], None]) -> None:
        self._counted = counted
        self.shell = shell
        self.viewer = shell.viewer
        self.output: Output | None = None
        self.model = TableModel()
        self.view = QTableView()
        self.runner = Runner(self.view)
        self.timer = QTimer(self.runner, singleShot=True, interval=SETTLE)
        self.timer.timeout.connect(self._measure)
        self.view.destroyed.connect(self.timer.stop)
        self.view.setModel(self.model)
        self.view.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.view.horizontalHeader().setResizeContentsPrecision(10)
        self.view.setSortingEnabled(True)
        self.view.verticalHeader().hide()
        self.view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.view.setToolTip(
            tip("One row for each region. Click a heading to sort, or a row to select its label.")
        )
        self.view.clicked.connect(self._select)
        self.colour = narrow(widgets.ComboBox(label="colour by", choices=self._columns))
        self.colour.tooltip = tip(
            "Colour the regions by a measurement, from dark (low) to yellow (high)."
        )
        self.colour.changed.connect(self._recolour)
        self.widget = group(
            holder(self.view),
            group(self.colour),
            row(
                shell.button(
                    "Save table",
                    "Write one row for each region to a CSV file.",
                    partial(self._ask, "regions.csv"),
                ),
                shell.button(
                    "Save pairs",
                    "Write one row for each pair of touching regions to a CSV file.",
                    partial(self._ask, "neighbours.csv"),
                ),
                shell.button(
                    "Save labels",
                    "Write the labels as a TIFF with their axes and pixel size.",
                    partial(self._ask, "labels.tif"),
                ),
            ),
            labels=False,
        )
        self._frame = 0
        self.runner.failed.connect(shell.failed)
        self.viewer.dims.events.current_step.connect(self._follow_frame)

    def follow(self, output: Output | None) -> None:
        """Measure this layer, once it has been left alone for a moment."""
        self.output = output
        self.runner.cancel()
        self.timer.start()

    def _measure(self) -> None:
        if self.output:
            self.runner.start(
                partial(tables.regions, self.output.as_shown()),
                partial(self._measured, self.output),
            )
        else:
            self.model.show(pd.DataFrame())

    def _measured(self, output: Output, table: pd.DataFrame) -> None:
        features = output.layer.features
        added = [name for name in features if name not in output.own_columns and name not in table]
        output.own_columns = {"index", *table}
        if added and set(KEYS) <= set(features):
            table = table.merge(features[KEYS + added], "left", KEYS)
        self._publish(output, table)
        header = self.view.horizontalHeader()
        self._counted(len(table))
        # A narrow dock shows few columns, so the positions go last.
        shown = table[sorted(table, key=lambda name: name.startswith("centroid"))]
        self.model.show(
            shown if len(output.segmentation.reports) > 1 else shown.drop(columns="frame")
        )
        self.model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        self.view.resizeColumnsToContents()
        self.colour.reset_choices()

    def _current_frame(self, output: Output) -> int:
        axes = output.segmentation.image.label_axes
        here = output.placement.position(output.layer.world_to_data(self.viewer.dims.point))
        return round(here[axes.index("T")]) if "T" in axes else 0

    def _publish(self, output: Output, table: pd.DataFrame) -> None:
        """Ids restart in each frame, and napari shows an id's last row: so this frame's
        come last.
        """
        self._frame = self._current_frame(output)
        order = np.lexsort((table["label"], table["frame"], table["frame"] == self._frame))
        output.layer.features = table.iloc[order].assign(index=lambda rows: rows["label"])
        if self.colour.value != BY_ID:
            self._recolour()

    def _follow_frame(self) -> None:
        output = self.output
        if (
            output
            and "frame" in output.layer.features
            and self._current_frame(output) != self._frame
        ):
            self._publish(output, output.layer.features)

    def _columns(self, _: Any) -> list[str]:
        return [
            BY_ID,
            *(
                name
                for name in self.model.table.select_dtypes(["number", "bool"])
                if name not in KEYS
            ),
        ]

    def _recolour(self) -> None:
        if not self.output:
            return
        layer, column = self.output.layer, self.colour.value
        if column not in layer.features or layer.features.empty:
            layer.colormap = label_colormap(49)
            return
        values = layer.features[column].astype(float)
        low, high = values.quantile([0.01, 0.99])
        here = layer.features["frame"] == self._frame
        colours = ensure_colormap("viridis").map(
            ((values[here] - low) / ((high - low) or 1)).fillna(0).clip(0, 1).to_numpy()
        )
        known = dict(zip(layer.features["label"][here].tolist(), colours, strict=True))
        layer.colormap = DirectLabelColormap(color_dict=known | {None: "gray", 0: "transparent"})

    def _select(self, index: QModelIndex) -> None:
        if self.output:
            self.output.layer.selected_label = int(self.model.table["label"].iloc[index.row()])

    def _ask(self, kind: str) -> None:
        if self.output and self.output.origin.crop:
            raise ValueError(
                "A trial's frames and positions are not the image's: run on the whole image to save"
            )
        if self.output and kind == "labels.tif" and not self.output.segmentation.in_memory:
            kind = "labels.ome.zarr"
        if self.output and (
            path := ask_to_save(
                self.view, "Save", f"{self.output.layer.name.removesuffix(' labels')}_{kind}"
            )
        ):
            self.shell.start(
                partial(_save, self.output.as_shown(), kind, path),
                lambda _: self.shell.say(f"Saved {path.name}."),
            )


def _save(labelled: Segmentation, kind: str, path: Path) -> None:
    if kind == "regions.csv":
        write_table(path, tables.regions(labelled))
    elif kind == "neighbours.csv":
        write_table(path, tables.neighbours(labelled))
    else:
        save_labels(labelled, path, overwrite=True)
