"""Superpixels: arrays of (z, y, x) that number connected pieces from 1, with 0 for the rest."""

from __future__ import annotations

import numpy as np

from ..images import boxes
from ..runtime.arrays import Array, Box
from ..runtime.compiled import kernel
from ..runtime.threads import in_threads

STAGE = "Making superpixels"
OUTSIDE, LOWEST = -1, -2


@kernel
def _point_downhill(relief: Array, slope: Array, start: int, stop: int, to: Array) -> None:
    """For some rows: the flat index of each pixel's steepest lower neighbour.

    Of two equal pixels the earlier counts as lower, so that a plateau drains and no path cycles.
    """
    depth, height, width = relief.shape
    for row in range(start, stop):
        z, y = row // height, row % height
        here = relief[z, y]
        above, below = relief[z, max(y - 1, 0)], relief[z, min(y + 1, height - 1)]
        behind, ahead = relief[max(z - 1, 0), y], relief[min(z + 1, depth - 1), y]
        for x in range(width):
            value, best, move = here[x], np.float32(0), 0
            drop = (value - here[min(x + 1, width - 1)]) * slope[2]
            best, move = (drop, 1) if drop > best else (best, move)
            drop = (value - below[x]) * slope[1]
            best, move = (drop, width) if drop > best else (best, move)
            drop = (value - ahead[x]) * slope[0]
            best, move = (drop, width * height) if drop > best else (best, move)
            drop = (value - behind[x]) * slope[0]
            best, move = (drop, -width * height) if (drop >= best) & (z > 0) else (best, move)
            drop = (value - above[x]) * slope[1]
            best, move = (drop, -width) if (drop >= best) & (y > 0) else (best, move)
            drop = (value - here[max(x - 1, 0)]) * slope[2]
            move = -1 if (drop >= best) & (x > 0) else move
            index = row * width + x
            to[index] = OUTSIDE if np.isnan(value) else index + move if move else LOWEST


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


def _rows_of(slab: Box, shape: tuple[int, ...]) -> tuple[int, int]:
    """The range of a slab among all the rows of a (z, y, x) array."""
    return slab[0].start * shape[1] + slab[1].start, (slab[0].stop - 1) * shape[1] + slab[1].stop


def basins(relief: Array, steps: Array) -> Array:
    """A watershed by steepest descent. Where the relief is NaN there is no superpixel."""
    to = np.empty(relief.size, np.int32)
    slope, width = (1 / steps).astype(np.float32), relief.shape[2]
    rows = [_rows_of(slab, relief.shape) for slab in boxes.slabs(relief.shape)]
    in_threads(STAGE, lambda span: _point_downhill(relief, slope, *span, to), rows)
    lowest = np.flatnonzero(to == LOWEST)
    to[lowest] = ~np.arange(1, len(lowest) + 1)
    in_threads(STAGE, lambda span: _follow(to, span[0] * width, span[1] * width), rows)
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
