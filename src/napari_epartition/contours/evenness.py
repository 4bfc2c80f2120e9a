"""Tell empty glass and empty background, which are not worth showing to the detector."""

import numpy as np

from ..images import boxes
from ..images.frames import Frame
from ..images.nearby import highest_nearby, lowest_nearby
from ..images.signal import block_sums
from ..models.model import quick_detector
from ..runtime.arrays import Array
from .scaling import Scaling

SQUARE = 8  # pixels at the working size: noise averages out over it, and an object does not
SMALLEST = 16  # squares across: fewer can lie within one cell
# How far the squares of an even area may differ.
MOST = 0.08  # of the specimen's contrast
NOISE = 10  # of their own standard deviation; normal noise spans about 8
JPEG_RIPPLE = 8  # grey levels, in 8 bits
WHITE = 0.85  # of the scaled range
AROUND = 1  # squares to each side
PROBE = 96  # pixels at the working size
FAINT = 0.25  # the mean chance of regions in it, above which an even area is not empty


def is_empty(planes: Array, scaling: Scaling, frame: Frame) -> bool:
    """Of scaled (channel, plane, y, x)."""
    if min(planes.shape[2:]) < SMALLEST * SQUARE:
        return False
    lines = block_sums(planes[0, :, 2 * SQUARE : 3 * SQUARE], SQUARE) / SQUARE**2
    if np.abs(np.diff(lines)).max() > MOST:  # a quick look mostly settles it
        return False
    squares = block_sums(planes, SQUARE) / SQUARE**2
    return is_even(squares, scaling, frame) and not shows_regions(planes)


def shows_regions(planes: Array) -> bool:
    """In the middle of scaled planes. Dim or very regular cells that fill an area are even too."""
    shape = planes.shape[1:]
    probe = boxes.grown(boxes.middle(boxes.whole(shape)), (0, PROBE // 2, PROBE // 2), shape)
    survey = quick_detector().survey(planes[:, *probe]).survey
    return bool((survey.objects + survey.tissue).mean() > FAINT)


def is_even(squares: Array, scaling: Scaling, frame: Frame) -> bool:
    """Of the scaled means of squares, as (channel, plane, y, x)."""
    if min(squares.shape[2:]) < SMALLEST or not scaling.order:
        return False
    # The median difference between two normal values is 0.95 of their standard deviation.
    tolerance = NOISE * np.median(np.abs(np.diff(squares)), axis=(2, 3)) + 1e-4
    tolerance = np.maximum(tolerance, _ripple(scaling, frame))
    # Only nearby squares are compared, so that uneven light does not count.
    spread = highest_nearby(squares, 2 * AROUND) - lowest_nearby(squares, 2 * AROUND)
    return bool((spread.max((2, 3)) < np.minimum(tolerance, MOST)).all())


def _ripple(scaling: Scaling, frame: Frame) -> float:
    if frame.image.data.dtype.itemsize > 1:
        return 0.0
    return min(JPEG_RIPPLE / float(scaling.span[list(scaling.order)].max()), MOST)


def white_glass(planes: Array, scaling: Scaling, frame: Frame) -> Array | None:
    """Where a colour photograph is evenly white: there, JPEG's blocks can pass for cells."""
    height, width = planes.shape[2:]
    if len(scaling.order) != 3 or not _ripple(scaling, frame) or min(height, width) < SQUARE:
        return None
    squares = block_sums(planes, SQUARE) / SQUARE**2
    lowest = lowest_nearby(squares, AROUND)
    if not (lowest > WHITE).all(0).any():
        return None
    highest = highest_nearby(squares, AROUND)
    is_glass = ((lowest > WHITE) & (highest - lowest < _ripple(scaling, frame))).all(0)
    pixels = is_glass.repeat(SQUARE, 1).repeat(SQUARE, 2)
    return np.pad(pixels, [(0, 0), (0, height % SQUARE), (0, width % SQUARE)], "edge")
