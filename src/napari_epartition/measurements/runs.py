"""Labels as runs along x, and sums over each run."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array
from ..runtime.compiled import kernel


class Runs(NamedTuple):
    """In the order of their labels, and within a label in raster order."""

    label: Array
    z: Array
    y: Array
    first: Array  # x
    last: Array

    def ends(self) -> Array:
        """Rows of (label, z, y, x): each run's first pixel, and then its last."""
        both = [np.column_stack([self.label, self.z, self.y, x]) for x in (self.first, self.last)]
        return np.stack(both, 1).reshape(-1, 4)


class Intensities(NamedTuple):
    """Of finite values."""

    pixels: Array
    total: Array  # of each value less the origin
    squares: Array  # likewise
    highest: Array
    lowest: Array


def find_runs(labels: Array) -> Runs:
    is_start = np.ones(labels.shape, bool)
    np.not_equal(labels[..., 1:], labels[..., :-1], out=is_start[..., 1:])
    starts = np.flatnonzero(is_start)
    lengths = np.diff(starts, append=labels.size)
    z, y, x = np.unravel_index(starts, labels.shape)
    ids = labels[z, y, x].astype(np.int64)
    order = np.argsort(ids, kind="stable")
    order = order[np.count_nonzero(ids == 0) :]
    return Runs(*(column[order] for column in (ids, z, y, x, x + lengths - 1)))


def moments(runs: Runs) -> tuple[Array, Array, Array]:
    """Each run's sums of 1, of the position (z, y, x), and of its 3 x 3 products."""
    pixels = (runs.last - runs.first + 1).astype(float)
    centre = np.array([runs.z, runs.y, (runs.first + runs.last) / 2])
    products = centre[:, None] * centre
    products[-1, -1] += (pixels**2 - 1) / 12  # the variance of x along a run
    return pixels, pixels * centre, pixels * products


@kernel
def intensities(runs: Runs, image: Array, origin: float) -> Array:
    """The fields of `Intensities`, for each run."""
    result = np.empty((len(runs.label), 5), np.float64)
    for run in range(len(runs.label)):
        pixels = total = squares = 0.0
        highest = -np.inf
        lowest = np.inf
        for x in range(runs.first[run], runs.last[run] + 1):
            value = image[runs.z[run], runs.y[run], x]
            if np.isfinite(value):
                pixels += 1
                total += value - origin
                squares += (value - origin) ** 2
                highest = max(highest, value)
                lowest = min(lowest, value)
        for field, sum_or_limit in enumerate((pixels, total, squares, highest, lowest)):
            result[run, field] = sum_or_limit
    return result.T
