"""What every cue gives the graph."""

from typing import Any, NamedTuple

from ..runtime.arrays import Array, Box


class Maps(NamedTuple):
    """Arrays of (z, y, x) at the image's own resolution."""

    boundary: Array  # from 0 inside a region to about 1 on its border
    relief: Array  # its basins are the superpixels
    foreground: Array | None = None  # its probability
    colours: Array | None = None  # (channel, z, y, x), where distance is to weigh the edges
    octaves: Array | None = None  # log2 of the local size over the typical one, if it ever differs

    def cropped(self, box: Box) -> Maps:
        within: tuple[Any, ...] = (..., *box)
        return Maps._make(None if part is None else part[within].copy() for part in self)
