"""Tell the channels that show something from those that hold only noise."""

from __future__ import annotations

import numpy as np

from ..runtime.arrays import Array
from .views import View, block_sums

HALVINGS = 3  # to blocks of 2, 4 and 8 pixels. Uneven light only shows in larger ones.
FEWEST_BLOCKS = 400
# Larger blocks of noise differ as much as smaller ones, give or take 0.15 with so few blocks.
# In the faintest of 300 real images they differ 1.5 times as much.
MOST_IN_NOISE = 1.3
LONE_PEAK = 50  # of the mean square: twice the largest of a million normal values


def shows_something(view: View, *, if_too_small: bool) -> Array:
    """For each channel: whether its blocks differ from their neighbours more than noise would.

    ``if_too_small`` is the answer for a view with too few pixels to tell.
    """
    planes = view.pixels[:, 0]
    counted = view.counted[0]
    powers = []
    has_peak = np.zeros(len(planes), bool)
    for halving in range(1, HALVINGS + 1):
        planes = block_sums(planes, 2) / 2  # this keeps the spread of white noise
        counted = block_sums(counted, 2) == 4
        usable = counted[:-1, :-1] & counted[:-1, 1:] & counted[1:, :-1] & counted[1:, 1:]
        if np.count_nonzero(usable) < FEWEST_BLOCKS:
            break
        # The difference along both axes ignores ramps, and a camera's stripes.
        squares = np.square(np.diff(np.diff(planes, axis=1), axis=2)[:, usable], dtype=float)
        powers.append(squares.mean(1))
        if halving == HALVINGS:  # a few objects in a large field hardly raise the mean
            has_peak = squares.max(1) > LONE_PEAK * powers[-1]
    if len(powers) < 2:
        return np.full(len(planes), if_too_small)
    return has_peak | (np.max(powers, 0) > MOST_IN_NOISE * powers[0])
