"""The tables of a segmentation."""

import numpy as np
import pandas as pd

from ..engine.run import EDGE_CELLS, NUCLEUS_MASK
from ..measurements.table import Further, neighbour_table, region_table
from ..settings import gate
from .segmentation import Segmentation


def regions(segmentation: Segmentation) -> pd.DataFrame:
    axes = segmentation.image.label_axes
    layers = {name: one.as_arrays(axes)[0] for name, one in segmentation.other_layers.items()}
    is_photograph = segmentation.measured.data is segmentation.image.data
    further = Further(
        nucleus_mask=layers.get(NUCLEUS_MASK),
        edge_cells=layers.get(EDGE_CELLS),
        shown=[frame.plan.frame for frame in segmentation.frames] if is_photograph else (),
    )
    table = region_table(segmentation.levels[0], segmentation.measured, further)
    is_poor = np.array([report.is_poor for report in segmentation.reports])
    table["poorly_supported"] = is_poor[table["frame"]]
    table.attrs["model"] = "" if segmentation.is_imported else segmentation.plan.model.name
    return with_positives(table, segmentation.settings.positive)


def with_positives(table: pd.DataFrame, rule: str | None) -> pd.DataFrame:
    if rule:
        table[gate.COLUMN] = gate.Gate.parse(rule).positives(table)
    return table


def neighbours(segmentation: Segmentation) -> pd.DataFrame:
    table = neighbour_table(segmentation.levels[0], segmentation.image, segmentation.boundary)
    table.attrs["model"] = segmentation.plan.model.name
    return table
