"""The highest and the lowest value in a square around each pixel of some planes.

On the small squares that we need, this takes a fifth of the time of scipy's filters.
"""

from __future__ import annotations

import numpy as np

from ..runtime.arrays import Array


def highest_nearby(planes: Array, reach: int) -> Array:
    """Within ``reach`` pixels along each of the last two axes."""
    return _spread(planes, reach, np.maximum)


def lowest_nearby(planes: Array, reach: int) -> Array:
    return _spread(planes, reach, np.minimum)


def _spread(planes: Array, reach: int, pick: np.ufunc) -> Array:
    """Each round compares with two shifted copies, and so about doubles the reach."""
    for _ in range(2):
        reached = 0
        while reached < reach:
            shift = min(reached + 1, reach - reached)
            before = planes
            planes = before.copy("K")
            pick(planes[..., shift:], before[..., :-shift], out=planes[..., shift:])
            pick(planes[..., :-shift], before[..., shift:], out=planes[..., :-shift])
            reached += shift
        planes = planes.swapaxes(-1, -2)
    return planes
