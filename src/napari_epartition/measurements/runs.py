"""Sums over each run of a label along x."""

from typing import NamedTuple

import numpy as np

from ..images.runs import Runs
from ..runtime.arrays import Array
from ..runtime.compiled import kernel


class Intensities(NamedTuple):
    """Of finite values."""

    pixels: Array
    total: Array  # of each value less the origin
    squares: Array  # likewise
    highest: Array
    lowest: Array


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
