"""A table of any length, which draws only the rows that are on the screen."""

from typing import Any

import numpy as np
import pandas as pd
from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from qtpy.QtWidgets import QTableView

from .controls import tip

DISPLAY = Qt.ItemDataRole.DisplayRole
RISING = Qt.SortOrder.AscendingOrder


class TableModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self.order = np.zeros(0, int)  # the table's row for each one that is shown
        self._columns: list[Any] = []

    def show(self, table: pd.DataFrame, names: list[str]) -> None:
        self.beginResetModel()
        self.names = names
        self._columns = [table[name].to_numpy() for name in names]
        self.order = np.arange(len(table))
        self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.names)

    def data(self, index: QModelIndex, role: int = DISPLAY) -> str | None:
        if role != DISPLAY:
            return None
        value = self._columns[index.column()][self.order[index.row()]]
        if isinstance(value, float):
            return "" if np.isnan(value) else f"{value:.6g}"
        return str(value)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = DISPLAY
    ) -> str | None:
        is_heading = role == DISPLAY and orientation == Qt.Orientation.Horizontal
        return self.names[section] if is_heading and section < len(self.names) else None

    def sort(self, column: int, order: Qt.SortOrder = RISING) -> None:
        if 0 <= column < len(self.names):
            self.beginResetModel()
            values = pd.Series(self._columns[column])
            self.order = values.sort_values(ascending=order == RISING).index.to_numpy()
            self.endResetModel()


class TableView(QTableView):
    row_chosen = Signal(int)  # of the table, whatever the order on the screen

    def __init__(self) -> None:
        super().__init__()
        self.rows = TableModel()
        self.setModel(self.rows)
        self.horizontalHeader().setSortIndicator(-1, RISING)
        self.horizontalHeader().setResizeContentsPrecision(10)
        self.setSortingEnabled(True)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setMinimumHeight(80)
        self.setToolTip(tip("Click a heading to sort, or a row to go to its cell."))
        self.clicked.connect(lambda index: self.row_chosen.emit(int(self.rows.order[index.row()])))

    def show_table(self, table: pd.DataFrame, names: list[str]) -> None:
        """Its order and its place on the screen stay."""
        scrolled = self.verticalScrollBar().value()
        has_other_columns = names != self.rows.names
        self.rows.show(table, names)
        header = self.horizontalHeader()
        self.rows.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        if has_other_columns:
            self.resizeColumnsToContents()
        self.verticalScrollBar().setValue(scrolled)

    def go_to(self, row: int) -> None:
        shown = int(np.flatnonzero(self.rows.order == row)[0])
        self.selectRow(shown)
        self.scrollTo(self.rows.index(shown, max(self.columnAt(0), 0)))
