"""Replace the pixels that would mislead the detector by their neighbours, in place."""

import numpy as np
from scipy import ndimage

from ..runtime.arrays import Array
from ..runtime.compiled import kernel
from . import boxes


def fill_from_nearest(pixels: Array, missing: Array) -> None:
    """On (z, y, x), plane by plane."""
    for plane, holes in zip(pixels, missing, strict=True):
        if holes.all():
            plane[:] = 0
        elif holes.any():
            box = boxes.grown(boxes.around(holes), (1, 1), holes.shape)
            holes = holes[box]
            nearest = ndimage.distance_transform_edt(
                holes, return_distances=False, return_indices=True
            )
            plane[box][holes] = plane[box][*nearest[:, holes]]


@kernel
def remove_hot_pixels(plane: Array, spike: float) -> None:
    """Level each pixel that lies further than ``spike`` above or below all eight neighbours."""
    height, width = plane.shape
    for y in range(height):
        line = plane[y]
        jumps = abs(line[0] - line[width - 1]) > spike
        for x in range(width - 1):  # most rows have none, which this finds out quickly
            jumps |= abs(line[x + 1] - line[x]) > np.float32(spike)
        if not jumps:
            continue
        for x in range(width):
            value = plane[y, x]
            if abs(value - plane[y, x - 1 if x else width - 1]) <= spike:
                continue
            lowest = np.inf
            highest = -np.inf
            for row in range(max(y - 1, 0), min(y + 2, height)):
                for column in range(max(x - 1, 0), min(x + 2, width)):
                    if row != y or column != x:
                        lowest = min(lowest, plane[row, column])
                        highest = max(highest, plane[row, column])
            if value > highest + spike:
                plane[y, x] = highest
            elif value < lowest - spike:
                plane[y, x] = lowest
