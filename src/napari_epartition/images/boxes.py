"""Rectangular parts of an array, as tuples of slices with explicit ends."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from ..runtime.arrays import Array, Box

SLAB = 2**19  # pixels: enough to be worth a thread, and a few milliseconds of work


def whole(shape: Sequence[int]) -> Box:
    return tuple(slice(0, side) for side in shape)


def shape_of(box: Box) -> tuple[int, ...]:
    return tuple(part.stop - part.start for part in box)


def corner(box: Box) -> tuple[int, ...]:
    return tuple(part.start for part in box)


def grown(box: Box, margins: Sequence[int], shape: Sequence[int]) -> Box:
    return tuple(
        slice(max(0, part.start - margin), min(side, part.stop + margin))
        for part, margin, side in zip(box, margins, shape, strict=True)
    )


def relative(box: Box, outer: Box) -> Box:
    """Where ``box`` lies in an array that holds ``outer``."""
    return tuple(
        slice(a.start - b.start, a.stop - b.start) for a, b in zip(box, outer, strict=True)
    )


def grid(shape: Sequence[int], sides: Sequence[int]) -> list[Box]:
    """Boxes of the given sides that cover a shape, in raster order."""
    cuts = [
        [slice(i, min(i + side, n)) for i in range(0, n, side)]
        for n, side in zip(shape, sides, strict=True)
    ]
    return list(itertools.product(*cuts))


def even_sides(shape: Sequence[int], most: Sequence[int], multiple: int = 1) -> list[int]:
    """Sides of up to about ``most`` that divide a shape evenly."""
    return [
        multiple * math.ceil(n / math.ceil(n / side) / multiple)
        for n, side in zip(shape, most, strict=True)
    ]


def slabs(shape: Sequence[int], least_depth: int = 1) -> list[Box]:
    """A (z, y, x) shape in runs of planes, or a single plane in runs of rows."""
    depth, height, width = shape
    if depth > 1:
        return grid(shape, (max(least_depth, SLAB // (height * width)), height, width))
    return grid(shape, (1, max(least_depth, SLAB // width), width))


def spread(count: int, most: int) -> list[int]:
    """Up to ``most`` indices below ``count``, evenly spaced and away from the ends."""
    taken = min(count, most)
    return ((np.arange(taken) + 0.5) * count / taken).astype(int).tolist()


def shifted(box: Box, outer: Box) -> Box:
    """The inverse of ``relative``."""
    return tuple(
        slice(a.start + b.start, a.stop + b.start) for a, b in zip(box, outer, strict=True)
    )


def contains(outer: Box, box: Box) -> bool:
    return all(a.start <= b.start and b.stop <= a.stop for a, b in zip(outer, box, strict=True))


def around(mask: Array) -> Box:
    """The smallest box that holds all true pixels. There must be one."""
    box: Box = ()
    for axis in range(mask.ndim):
        found = np.flatnonzero(mask.any(tuple(a for a in range(mask.ndim) if a != axis)))
        box += (slice(int(found[0]), int(found[-1]) + 1),)
        mask = mask[(*[slice(None)] * axis, box[-1])]
    return box


def overlap(first: Box, second: Box) -> Box | None:
    shared = tuple(
        slice(max(a.start, b.start), min(a.stop, b.stop))
        for a, b in zip(first, second, strict=True)
    )
    return shared if min(shape_of(shared)) > 0 else None


def middle(box: Box) -> Box:
    """The box of its middle pixel."""
    centres = ((part.start + part.stop) // 2 for part in box)
    return tuple(slice(centre, centre + 1) for centre in centres)
