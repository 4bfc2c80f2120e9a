"""The level of a frame's background, in each channel."""

import math

import numpy as np

from ..images import boxes
from ..images.frames import Frame, fetch, is_number
from ..images.nearby import highest_nearby
from ..runtime.arrays import Array, Lazy

WINDOW = 512  # pixels
WINDOWS = 12  # spread over the frame
STRIDE = 2
HALO = 2  # strides around a region, into which its light spreads
FEWEST = 25  # sampled pixels


def background_levels(frame: Frame, labels: Lazy, shown: Frame | None = None) -> Array:
    """The median outside all regions, from a sample; NaN if the regions fill the frame.

    ``shown`` is the same frame with its flaws marked, which are left out.
    """
    windows = boxes.grid(frame.shape, boxes.even_sides(frame.shape, (1, WINDOW, WINDOW)))
    sampled = (..., slice(None, None, STRIDE), slice(None, None, STRIDE))
    values = []
    for index in boxes.spread(len(windows), WINDOWS):
        box = windows[index]
        (ids,) = fetch(labels, frame.image.label_axes, frame.time, box)
        is_free = ~highest_nearby(ids[sampled] != 0, HALO)
        if shown and (missing := shown.missing(box)) is not None:
            is_free &= ~missing[sampled]
        values.append(frame.raw(box)[sampled][:, is_free])
    numbers = (channel[is_number(channel)] for channel in np.concatenate(values, 1))
    return np.array(
        [np.median(one.astype(float)) if len(one) >= FEWEST else math.nan for one in numbers]
    )
