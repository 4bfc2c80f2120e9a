"""The highest and the lowest value in a square around each pixel of some planes.

On small squares, this takes a third to a tenth of the time of scipy's filters.
"""

import math

import numpy as np

from ..runtime.arrays import Array
from ..runtime.compiled import kernel


def highest_nearby(planes: Array, reach: int) -> Array:
    """Within ``reach`` pixels along each of the last two axes."""
    *leading, height, width = planes.shape
    stack = np.ascontiguousarray(planes).reshape(math.prod(leading), height, width)
    return _highest(stack, reach).reshape(planes.shape)


def lowest_nearby(planes: Array, reach: int) -> Array:
    turned_over = np.invert if planes.dtype == bool else np.negative
    return turned_over(highest_nearby(turned_over(planes), reach))


@kernel
def _raise(line: Array, other: Array) -> None:
    for x in range(len(other)):
        line[x] = max(line[x], other[x])


@kernel
def _highest(planes: Array, reach: int) -> Array:
    count, height, width = planes.shape
    highest = planes.copy()
    for plane in range(count):
        for y in range(height):
            line = highest[plane, y]
            for row in range(max(y - reach, 0), min(y + reach + 1, height)):
                _raise(line, planes[plane, row])
            down = line.copy()
            for shift in range(1, min(reach + 1, width)):
                _raise(line, down[shift:])
                _raise(line[shift:], down[:-shift])
    return highest
