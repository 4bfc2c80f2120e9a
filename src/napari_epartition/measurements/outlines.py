"""Each run's share of its region's perimeter or surface.

By Crofton's formula: each time that a line in one of some directions leaves a region, that stands
for some length or area of its outline.
"""

import itertools
import math

import numpy as np

from ..images.runs import Runs
from ..runtime.arrays import Array
from ..runtime.compiled import kernel

PAD = 2  # pixels around a block: the longest step along a direction
# With the eight neighbours alone, a straight outline is up to 5% off, depending on its angle.
IN_PLANE = np.array(
    [(0, y, x) for y, x in itertools.product(range(-2, 3), repeat=2) if math.gcd(y, x) == 1]
)
# Pixels of length, for each region. Lines that graze a corner between the centres of pixels are
# missed: that loses about 1.5 on a polygon and 0.2 on a disc, whatever their size.
GRAZED = 0.8
IN_VOLUME = np.array([step for step in itertools.product((-1, 0, 1), repeat=3) if any(step)])


def perimeters(runs: Runs, padded: Array, voxel: Array) -> Array:
    """``padded`` is the block of labels, with PAD more pixels on each side in y and x."""
    _, down, right = (IN_PLANE * voxel).T
    angles = np.arctan2(down, right)
    order = np.argsort(angles)
    gaps = np.diff(angles[order], append=angles[order[0]] + 2 * np.pi)
    shares = np.empty(len(angles))  # of the full turn, that each direction stands for
    shares[order] = (gaps + np.roll(gaps, 1)) / 2
    line_distances = voxel[1:].prod() / np.hypot(down, right)
    return _sum_exits(runs, padded, IN_PLANE + np.array([0, PAD, PAD]), shares / 2 * line_distances)


def surfaces(runs: Runs, padded: Array, voxel: Array) -> Array:
    """``padded`` has PAD more pixels on each side."""
    from scipy.spatial import SphericalVoronoi

    lengths = np.linalg.norm(IN_VOLUME * voxel, axis=1)
    solid_angles = SphericalVoronoi(IN_VOLUME * voxel / lengths[:, None]).calculate_areas()
    return _sum_exits(runs, padded, IN_VOLUME + PAD, solid_angles / np.pi * voxel.prod() / lengths)


@kernel
def _sum_exits(runs: Runs, padded: Array, offsets: Array, amounts: Array) -> Array:
    totals = np.zeros(len(runs.label), np.float64)
    for run in range(len(runs.label)):
        label = runs.label[run]
        for direction in range(len(offsets)):
            dz, dy, dx = offsets[direction]
            row = padded[runs.z[run] + dz, runs.y[run] + dy]
            exits = 0
            for x in range(runs.first[run], runs.last[run] + 1):
                exits += row[x + dx] != label
            totals[run] += amounts[direction] * exits
    return totals
