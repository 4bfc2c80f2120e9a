"""Rectangular parts of an array, as tuples of slices with explicit ends."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from ..runtime.arrays import Array, Box

SLAB = 2**18  # pixels: enough to be worth a thread, and a few milliseconds of work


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


def at(corner: Sequence[int], shape: Sequence[int] = (1, 1, 1)) -> Box:
    """The box of a pixel, or of an array that begins there."""
    return tuple(slice(start, start + side) for start, side in zip(corner, shape, strict=True))


def within(spot: Sequence[int], box: Box) -> tuple[int, ...]:
    """Where a pixel lies in an array that holds ``box``."""
    return tuple(index - part.start for index, part in zip(spot, box, strict=True))


def union(parts: Sequence[Box]) -> Box:
    """The smallest box that holds them all."""
    return tuple(
        slice(min(span.start for span in spans), max(span.stop for span in spans))
        for spans in zip(*parts, strict=True)
    )


def scaled(box: Box, factors: Sequence[int]) -> Box:
    return tuple(
        slice(part.start * factor, part.stop * factor)
        for part, factor in zip(box, factors, strict=True)
    )


def thinned(box: Box, strides: Sequence[int]) -> Box:
    """What is left of a box on a grid that takes only every so many pixels."""
    return tuple(
        slice(math.ceil(part.start / stride), math.ceil(part.stop / stride))
        for part, stride in zip(box, strides, strict=True)
    )


def are_chained(parts: Sequence[Box]) -> bool:
    """Whether each can be reached from the first through boxes that overlap or touch."""

    def touch(first: Box, second: Box) -> bool:
        pairs = zip(first, second, strict=True)
        return all(a.start <= b.stop and b.start <= a.stop for a, b in pairs)

    reached = list(parts[:1])
    waiting = list(parts[1:])
    for box in reached:  # which grows
        reached += [part for part in waiting if touch(box, part)]
        waiting = [part for part in waiting if not touch(box, part)]
    return not waiting
