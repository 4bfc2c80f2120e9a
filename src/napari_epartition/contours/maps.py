"""What every cue gives the graph."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..runtime.arrays import Array, Box


class Maps(NamedTuple):
    """Arrays of (z, y, x) at the image's own resolution."""

    boundary: Array  # from 0 inside a region to about 1 on its border
    relief: Array  # its basins are the superpixels
    foreground: Array | None = None  # bool
    colours: Array | None = None  # (channel, z, y, x), where distance is to weigh the edges

    def cropped(self, box: Box) -> Maps:
        def part(array: Any) -> Any:
            return None if array is None else np.ascontiguousarray(array[(..., *box)])

        boundary = part(self.boundary)
        return Maps(boundary, boundary, part(self.foreground), part(self.colours))
