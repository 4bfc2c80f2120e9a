"""Superpixels: arrays of (z, y, x) that number connected pieces from 1, with 0 for the rest."""

from typing import Any

import numpy as np

from ..images import boxes
from ..runtime.arrays import Array, Box
from ..runtime.compiled import kernel
from ..runtime.threads import in_threads

STAGE = "Making superpixels"
OUTSIDE = -1  # in place of the index of a lower neighbour
LOWEST = -2


@kernel
def _steeper(way: tuple[Any, int], drop: Any, move: int, wins_ties: bool) -> tuple[Any, int]:
    """The steeper of two ways down. A way is its drop, and the move in the flat index."""
    best, _ = way
    return (drop, move) if (drop > best) | (wins_ties & (drop == best)) else way


@kernel
def _point_downhill(relief: Array, slope: Array, start: int, stop: int, to: Array) -> None:
    """For some rows: the flat index of each pixel's steepest lower neighbour.

    Of two equal pixels the earlier counts as lower, so that a plateau drains and no path cycles.
    """
    depth, height, width = relief.shape
    per_z, per_y, per_x = slope
    for row in range(start, stop):
        z, y = divmod(row, height)
        here = relief[z, y]
        above = relief[z, max(y - 1, 0)]
        below = relief[z, min(y + 1, height - 1)]
        behind = relief[max(z - 1, 0), y]
        ahead = relief[min(z + 1, depth - 1), y]
        for x in range(width):
            value = here[x]
            way = (np.float32(0), 0)
            way = _steeper(way, (value - here[min(x + 1, width - 1)]) * per_x, 1, False)
            way = _steeper(way, (value - below[x]) * per_y, width, False)
            way = _steeper(way, (value - ahead[x]) * per_z, width * height, False)
            way = _steeper(way, (value - behind[x]) * per_z, -width * height, z > 0)
            way = _steeper(way, (value - above[x]) * per_y, -width, y > 0)
            way = _steeper(way, (value - here[max(x - 1, 0)]) * per_x, -1, x > 0)
            _, move = way
            index = row * width + x
            if np.isnan(value):
                to[index] = OUTSIDE
            else:
                to[index] = index + move if move else LOWEST


@kernel
def _follow(to: Array, start: int, stop: int) -> None:
    """Replace pointers by the negative code at their path's end. Threads that meet on a path
    write the same code, so they need no lock.
    """
    for index in range(start, stop):
        end = to[index]
        while end >= 0:
            end = to[end]
        step = index
        while step >= 0:
            following = to[step]
            to[step] = end
            step = following


def _rows_of(slab: Box, height: int) -> tuple[int, int]:
    """The range of a slab among all the rows of a (z, y, x) array."""
    planes, rows, _ = slab
    return planes.start * height + rows.start, (planes.stop - 1) * height + rows.stop


def basins(relief: Array, steps: Array) -> Array:
    """A watershed by steepest descent. Where the relief is NaN there is no superpixel."""
    _, height, width = relief.shape
    to = np.empty(relief.size, np.int32)
    slope = (1 / steps).astype(np.float32)
    rows = [_rows_of(slab, height) for slab in boxes.slabs(relief.shape)]
    in_threads(STAGE, lambda span: _point_downhill(relief, slope, *span, to), rows)
    lowest = np.flatnonzero(to == LOWEST)
    to[lowest] = ~np.arange(1, len(lowest) + 1)  # inverted, a basin's number is a negative code
    pixels = [(start * width, stop * width) for start, stop in rows]
    in_threads(STAGE, lambda span: _follow(to, *span), pixels)
    return np.invert(to, out=to).reshape(relief.shape)


def pieces(labels: Array, *others: Array) -> Array:
    """The connected pieces of a label image, divided further wherever another one changes."""
    from skimage.measure import label

    found = label(labels[0] if len(labels) == 1 else labels, connectivity=1).reshape(labels.shape)
    for other in others:
        found = pieces((found * (int(other.max()) + 1) + other) * (found > 0))
    return found.astype(np.int32)


def single_pixels(inside: Array) -> Array:
    return (np.cumsum(inside, dtype=np.int32).reshape(inside.shape)) * inside
