"""Tell planes that show something from mere noise, and photographs from drawings."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array
from ..runtime.compiled import kernel
from ..runtime.threads import in_threads
from .nearby import lowest_nearby

SIDES = (2, 4, 8, 16)  # of blocks, in pixels
FIRST_LOOK = 128  # pixels: a corner of this side mostly shows that an image is not blank
FEWEST_BLOCKS = 150
# Larger blocks of white noise differ as much as smaller ones, give or take 2 / sqrt(blocks).
# In the faintest of 300 real images they differ 1.5 times as much.
MOST_IN_NOISE = 1.15
CHANCE = 8  # four of those standard deviations
MOST_IN_STRIPES = 1.7
LINES_UP_TO = 8  # the side beyond which uneven light shows
PEAK_FROM = 8  # the side below which blocks of a few photons are far from normal
LONE_PEAK = 50  # of the mean square: twice the largest of a million normal values


class _Level(NamedTuple):
    """Mean squared differences between blocks of one side, for each plane."""

    side: int
    blocks: int
    spots: Array  # along both axes at once, which ignores ramps and a camera's stripes
    peak: Array  # the largest of those
    lines: Array  # the lesser along one axis alone, which sees a grid of walls


def block_sums(planes: Array, side: int) -> Array:
    """Over squares of the last two axes. What is left over at the ends is dropped."""
    *leading, height, width = planes.shape
    stack = np.ascontiguousarray(planes, np.float32).reshape(math.prod(leading), height, width)
    return _block_sums(stack, side).reshape(*leading, height // side, width // side)


@kernel
def _block_sums(planes: Array, side: int) -> Array:
    count, height, width = planes.shape
    sums = np.zeros((count, height // side, width // side), np.float32)
    strip = np.empty(width, np.float32)
    for plane in range(count):
        for row in range(height // side):
            strip[:] = 0
            for y in range(row * side, (row + 1) * side):
                for x in range(width):
                    strip[x] += planes[plane, y, x]
            for within in range(side):
                shifted = strip[within:]
                for column in range(width // side):
                    sums[plane, row, column] += shifted[np.uint32(column * side)]
    return sums


def in_order(values: Array) -> Array:
    """Sorted along the last axis, as floats. That is faster than `np.percentile`."""
    return np.sort(values.astype(np.promote_types(values.dtype, np.float32), copy=False))


def percentiles(ordered: Array, shares: Sequence[float]) -> Array:
    """The nearest of some values that are `in_order`."""
    ranks = np.rint(np.divide(shares, 100) * (ordered.shape[-1] - 1)).astype(int)
    return ordered[..., ranks].T


def pixels_on(planes: Array, counted: Array) -> Array:
    """As ``planes[:, counted]``, but faster."""
    flat = planes.reshape(len(planes), -1)
    return flat if counted.all() else flat.compress(counted.ravel(), axis=1)


def shows_something(planes: Array, counted: Array) -> Array:
    """For each plane: whether its blocks differ from their neighbours more than noise would.

    Only the pixels on the (y, x) mask count. If they are too few to tell, any change is something.
    """
    shows = np.zeros(len(planes), bool)
    corner = (..., slice(FIRST_LOOK), slice(FIRST_LOOK))
    if counted.size > 2 * FIRST_LOOK**2 and counted[corner].all():
        shows = _shows_something(planes[corner], counted[corner])
    if not shows.all():
        work = partial(_shows_something, counted=counted)
        rest = planes[~shows, None]
        shows[~shows] = np.concatenate(in_threads("Looking at the image", work, rest))
    return shows


def _shows_something(planes: Array, counted: Array) -> Array:
    levels = list(_levels(planes, counted))
    if len(levels) < 2:
        values = pixels_on(planes, counted)
        return np.asarray((values != values[:, :1]).any(1))
    finest, *coarser = levels
    shows = np.zeros(len(planes), bool)
    for level in coarser:
        shows |= level.spots > (MOST_IN_NOISE + CHANCE / level.blocks**0.5) * finest.spots
        if level.side >= PEAK_FROM:  # a few objects in a large field hardly raise the mean
            shows |= level.peak > LONE_PEAK * level.spots
        if level.side <= LINES_UP_TO:
            shows |= level.lines > MOST_IN_STRIPES * finest.lines
    return shows


def _levels(blocks: Array, counted: Array) -> Iterator[_Level]:
    for side in SIDES:
        blocks = block_sums(blocks, 2) / 2  # this keeps the spread of white noise
        counted = block_sums(counted, 2) == 4
        inside = lowest_nearby(counted, 1)[1:-1, 1:-1]
        count = int(np.count_nonzero(inside))
        if count < FEWEST_BLOCKS:
            return
        down = np.diff(blocks, axis=1)
        across = np.diff(blocks, axis=2)
        both, twice_down, twice_across = (
            np.square(pixels_on(differences, inside), dtype=float)
            for differences in (
                np.diff(down, axis=2)[:, 1:, 1:],
                np.diff(down, axis=1)[:, :, 1:-1],
                np.diff(across, axis=2)[:, 1:-1],
            )
        )
        lines = np.minimum(twice_down.mean(1), twice_across.mean(1))
        yield _Level(side, count, both.mean(1), both.max(1), lines)


def is_textured(pixels: Array) -> bool:
    """Whether changes come in runs along rows, as in a photograph and in no flat drawing."""
    for step in (1, 2):  # an enlarged photograph repeats its pixels
        row = pixels[..., ::step]
        changes = row[..., 1:] != row[..., :-1]
        runs = changes[..., 2:] & changes[..., 1:-1] & changes[..., :-2]
        if np.count_nonzero(runs) > 0.1 * np.count_nonzero(changes):
            return True
    return False
