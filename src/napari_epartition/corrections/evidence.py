"""What an edit goes by, besides the labels."""

from dataclasses import dataclass

import numpy as np

from ..images import boxes
from ..images.frames import Frame
from ..planning.guides import Guide
from ..runtime.arrays import Array, Box
from ..store.stack import Stack


@dataclass(frozen=True)
class Evidence:
    frame: Frame
    superpixels: Stack
    boundary: Stack
    seeds: Guide | None
    size: float  # the typical diameter, in pixels
    is_tissue: bool  # regions fill the field
    grow: float = 0  # pixels, by which the objects were grown

    def is_outside(self, box: Box) -> Array:
        """Of the mask."""
        return np.isnan(self.boundary.read(self.frame.time, box))

    def heights(self, box: Box) -> Array:
        """The boundary map from 0 to 1, and 1 outside the mask."""
        boundary = self.boundary.read(self.frame.time, box).astype(np.float32)
        return np.nan_to_num(boundary, copy=False, nan=1).clip(0, 1)

    def seeds_in(self, box: Box) -> Array:
        if self.seeds is None:
            return np.zeros(boxes.shape_of(box), np.int32)
        return self.seeds.ids(self.frame.time, box)
