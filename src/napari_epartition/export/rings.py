"""Outlines that run along the sides of pixels, so that filling them gives exactly the labels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..images import boxes
from ..runtime.arrays import Array, Box
from ..runtime.compiled import kernel
from ..runtime.monitor import report
from ..store.canvas import Canvas
from ..store.labels import Labels

# Corners of pixels as (x, y), with (0, 0) at the top left of the first pixel. The first ring is the
# outline, and any others are holes. No ring touches itself.
type Polygon = list[Array]

WINDOW = 512  # pixels
STEP_X = np.array([1, 0, -1, 0])  # by heading: right, down, left, up
STEP_Y = np.array([0, 1, 0, -1])
# From a corner to the pixel ahead on the left, in a mask with a margin of one pixel.
LEFT_X = np.array([1, 1, 0, 0])
LEFT_Y = np.array([0, 1, 1, 0])


class Outline(NamedTuple):
    """Of one region in one plane."""

    time: int
    z: int
    label: int
    polygons: list[Polygon]
    nucleus: list[Polygon]


@kernel
def _ring(padded: Array, is_traced: Array, start_x: int, start_y: int) -> Array:
    """From the top left corner of a pixel, rightwards, with the region on the right hand."""
    corners = [(start_x, start_y)]
    x = start_x
    y = start_y
    heading = 0
    while True:
        if heading == 0:
            is_traced[y, x] = True
        x += STEP_X[heading]
        y += STEP_Y[heading]
        to_right = (heading + 1) % 4
        before = heading
        if padded[y + LEFT_Y[heading], x + LEFT_X[heading]]:
            heading = (heading + 3) % 4
        elif not padded[y + LEFT_Y[to_right], x + LEFT_X[to_right]]:
            heading = to_right
        if x == start_x and y == start_y and heading == 0:
            return np.array(corners)
        if heading != before:
            corners.append((x, y))


def polygons(mask: Array, corner: tuple[int, ...] = (0, 0)) -> list[Polygon]:
    """One for each piece of a mask of (y, x), whose first pixel lies at ``corner``."""
    pieces, count = ndimage.label(mask)
    found = []
    for piece in range(1, count + 1):
        padded = np.zeros(np.add(mask.shape, 2), bool)
        padded[1:-1, 1:-1] = pieces == piece
        is_traced = np.zeros(mask.shape, bool)
        rings = []
        for y, x in np.argwhere(padded[1:-1, 1:-1] & ~padded[:-2, 1:-1]).tolist():
            if not is_traced[y, x]:
                rings.append(_ring(padded, is_traced, x, y) + corner[::-1])
        found.append(rings)
    return found


def outlines(labels: Labels, nucleus_mask: Labels | None = None) -> Iterator[Outline]:
    """Frame by frame, and within a frame by where they lie, so that a store is read once."""
    finest = labels.levels[0]
    for time in range(finest.frame_count):
        canvas = Canvas(labels, time)
        by_window: dict[tuple[int, ...], dict[int, Box]] = {}
        for region, box in canvas.extents().items():
            window = tuple(start // WINDOW for start in boxes.corner(box))
            by_window.setdefault(() if finest.in_memory else window, {})[region] = box
        for done, regions in enumerate(by_window.values()):
            report("Tracing the outlines", done, len(by_window))
            outer = boxes.union(list(regions.values()))
            block = labels.read(time, outer)
            nuclei = nucleus_mask.read(time, outer) if nucleus_mask else None
            for region, box in regions.items():
                inner = boxes.relative(box, outer)
                pixels = block[inner] == region
                in_nucleus = None if nuclei is None else pixels & (nuclei[inner] > 0)
                yield from _by_plane(time, region, box, pixels, in_nucleus)


def _by_plane(
    time: int, region: int, box: Box, pixels: Array, in_nucleus: Array | None
) -> Iterator[Outline]:
    report("Tracing the outlines")
    first_z, *corner = boxes.corner(box)
    for z, plane in enumerate(pixels):
        if plane.any():
            nucleus = [] if in_nucleus is None else polygons(in_nucleus[z], tuple(corner))
            yield Outline(time, first_z + z, region, polygons(plane, tuple(corner)), nucleus)
