"""A table as the Measure widget shows it: its order, its gate, and its colours."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from skimage.filters import threshold_otsu

from ...runtime.arrays import Array
from ...runtime.words import significant
from ...settings.gate import COLUMN, Gate

KEYS = ["frame", "label"]
SHOWN_RANGE = (0.01, 0.99)  # the quantiles at the ends of a colour scale
MOST_EMPTY_ROWS = 100_000


class Scale(NamedTuple):
    low: float
    high: float


@dataclass
class Measured:
    table: pd.DataFrame = field(default_factory=lambda: pd.DataFrame({key: [] for key in KEYS}))
    gate: Gate | None = None

    @property
    def columns(self) -> list[str]:
        """That can be plotted."""
        numeric = self.table.select_dtypes(["number", "bool"])
        names = [name for name in numeric if name not in (*KEYS, COLUMN)]
        return sorted(names, key=lambda name: name.startswith("centroid"))

    @property
    def positives(self) -> pd.Series | None:
        if self.gate is None or self.gate.column not in self.table:
            return None
        return self.gate.positives(self.table)

    def gated(self) -> pd.DataFrame:
        table = self.table.drop(columns=COLUMN, errors="ignore")
        if self.positives is not None:
            table[COLUMN] = self.positives
        return table

    def first_gate(self, column: str) -> Gate:
        """Between the column's two humps, if it has two."""
        values = self.values(column)
        distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
        if len(distinct) < 2:
            return Gate(column, True, float(distinct[0]) if len(distinct) else 0.0)
        highest_negative = threshold_otsu(hist=(counts, distinct))
        lowest_positive = distinct[distinct > highest_negative][0]
        return Gate(column, True, significant((highest_negative + lowest_positive) / 2, 4))

    def count_of_positives(self) -> str:
        positives = self.positives
        if positives is None or positives.empty:
            return ""
        return f"{positives.sum():,} of {len(positives):,} are positive ({positives.mean():.1%})"

    def values(self, column: str) -> Array:
        return self.table[column].to_numpy(float)

    def scale(self, column: str) -> Scale:
        low, high = self.table[column].astype(float).quantile(SHOWN_RANGE).fillna(0)
        return Scale(low, high if high > low else low + 1)

    def row_of(self, time: int, label: int) -> int | None:
        rows = np.flatnonzero((self.table["label"] == label) & (self.table["frame"] == time))
        return int(rows[0]) if len(rows) else None


def as_features(table: pd.DataFrame, time: int) -> pd.DataFrame:
    """One frame's rows, for a napari layer.

    napari's own table takes a row's number for its id. So there are empty rows for the background
    and for unused ids, unless that would take very many.
    """
    rows = table[table["frame"] == time].set_index("label", drop=False).rename_axis(None)
    highest = int(rows.index.max()) if len(rows) else 0
    if highest - len(rows) <= MOST_EMPTY_ROWS:
        rows = rows.reindex(range(highest + 1))
    return rows.assign(label=rows.index, frame=time, index=rows.index).reset_index(drop=True)
