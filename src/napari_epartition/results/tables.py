"""The tables of a segmentation."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..measurements.table import neighbour_table, region_table
from .segmentation import Segmentation


def regions(segmentation: Segmentation) -> pd.DataFrame:
    table = region_table(segmentation.levels[0], segmentation.measured)
    is_poor = np.array([report.is_poor for report in segmentation.reports])
    table["poorly_supported"] = is_poor[table["frame"]]
    table.attrs["model"] = segmentation.plan.model.name
    return table


def neighbours(segmentation: Segmentation) -> pd.DataFrame:
    table = neighbour_table(segmentation.levels[0], segmentation.image, segmentation.boundary)
    table.attrs["model"] = segmentation.plan.model.name
    return table
