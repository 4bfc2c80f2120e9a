"""Tell planes that show something from mere noise, and photographs from drawings."""

from __future__ import annotations

import numpy as np

from ..runtime.arrays import Array

HALVINGS = 4  # to blocks of 2 to 16 pixels. Uneven light only shows in larger ones.
FEWEST_BLOCKS = 150
# Larger blocks of white noise differ as much as smaller ones, give or take 2 / sqrt(blocks).
# In the faintest of 300 real images they differ 1.5 times as much.
MOST_IN_NOISE = 1.15
CHANCE = 8  # four of those standard deviations
PEAK_FROM = 3  # halvings: smaller blocks of a few photons are far from normal
LONE_PEAK = 50  # of the mean square: twice the largest of a million normal values


def block_sums(planes: Array, side: int) -> Array:
    """Over squares of the last two axes. What is left over at the ends is dropped."""
    rows, columns = (length // side for length in planes.shape[-2:])
    planes = planes[..., : rows * side, : columns * side]
    strips = planes.reshape(*planes.shape[:-2], rows, side, columns * side).sum(-2)
    return np.add.reduce([strips[..., k::side] for k in range(side)])


def shows_something(planes: Array, counted: Array) -> Array:
    """For each plane: whether its blocks differ from their neighbours more than noise would.

    Only the pixels on the (y, x) mask count. If they are too few to tell, any change is something.
    """
    verdicts = []
    finest = None
    blocks = planes
    usable = counted
    for halving in range(1, HALVINGS + 1):
        blocks = block_sums(blocks, 2) / 2  # this keeps the spread of white noise
        usable = block_sums(usable, 2) == 4
        inside = usable[:-1, :-1] & usable[:-1, 1:] & usable[1:, :-1] & usable[1:, 1:]
        count = np.count_nonzero(inside)
        if count < FEWEST_BLOCKS:
            break
        # The difference along both axes ignores ramps, and a camera's stripes.
        squares = np.square(np.diff(np.diff(blocks, axis=1), axis=2)[:, inside], dtype=float)
        power = squares.mean(1)
        if finest is None:
            finest = power
            continue
        verdicts.append(power > (MOST_IN_NOISE + CHANCE / count**0.5) * finest)
        if halving >= PEAK_FROM:  # a few objects in a large field hardly raise the mean
            verdicts.append(squares.max(1) > LONE_PEAK * power)
    if not verdicts:
        values = planes[:, counted]
        return np.asarray((values != values[:, :1]).any(1))
    return np.asarray(np.any(verdicts, 0))


def is_textured(pixels: Array) -> bool:
    """Whether changes come in runs along rows, as in a photograph and in no flat drawing."""
    for step in (1, 2):  # an enlarged photograph repeats its pixels
        row = pixels[..., ::step]
        changes = row[..., 1:] != row[..., :-1]
        runs = changes[..., 2:] & changes[..., 1:-1] & changes[..., :-2]
        if np.count_nonzero(runs) > 0.1 * np.count_nonzero(changes):
            return True
    return False
