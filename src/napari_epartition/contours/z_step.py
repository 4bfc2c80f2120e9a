"""Estimate how far apart the planes of a stack are, where it does not say.

In a specimen with no favoured direction, two planes differ as much as two rows that lie equally
far apart.
"""

from collections.abc import Iterable

import numpy as np

from ..images import boxes
from ..images.resample import smooth
from ..runtime.arrays import Array
from ..runtime.threads import in_threads
from ..runtime.words import significant
from .sample import Sample

REACH = (16, 128, 128)  # pixels around the busiest point
BLUR = 1.0  # pixels within the planes, against noise
LONGEST = 32  # pixels
# Planes are compared at the first distance at which they differ by this share of the most that
# rows do. Nearer ones differ mostly by noise, and further ones say nothing more.
COMPARED_AT = 0.35
CUBIC_BELOW = 1.3  # the estimate is good to about this factor


def estimate_z_step(sample: Sample) -> float:
    """In pixels of the plane, and at least 1: a finer step is rarer than cells that run along z."""
    frame = sample.frame
    field = frame.field
    near = boxes.grown(sample.busiest_point(), REACH, frame.shape)
    pixels = frame.read(boxes.overlap(near, field) or near)
    if pixels.shape[1] < 2 or min(pixels.shape[2:]) < 16:
        return 1.0
    pixels -= pixels.mean((2, 3), keepdims=True)  # light fades with depth
    pixels /= np.abs(pixels).max((1, 2, 3), keepdims=True) + np.finfo(np.float32).tiny
    distances = np.arange(1, min(LONGEST, min(pixels.shape[2:]) // 2) + 1)
    (along_y, across_y), (along_x, across_x) = in_threads(
        "Estimating the z step", lambda axis: _differences(pixels, axis, distances), (2, 3)
    )
    in_plane = np.maximum.accumulate((along_y + along_x) / 2)
    between_planes = (across_y + across_x) / 2
    enough = in_plane[0] + COMPARED_AT * (in_plane[-1] - in_plane[0])
    planes = min(int(np.count_nonzero(between_planes < enough)), len(between_planes) - 1) + 1
    if between_planes[planes - 1] >= in_plane[-1] and in_plane[-1] < 1.1 * in_plane[0]:
        return 1.0  # nothing but noise
    step = float(np.interp(between_planes[planes - 1], in_plane, distances)) / planes
    return 1.0 if step < CUBIC_BELOW else significant(step, 2)


def _differences(pixels: Array, axis: int, distances: Array) -> tuple[Array, Array]:
    """Mean squared differences at each distance along an axis of the plane, and along z.

    Only the third axis is blurred, so that noise adds the same to both.
    """
    pixels = smooth(pixels, (0, 0, BLUR) if axis == 2 else (0, BLUR, 0))
    pixels = pixels[..., ::2] if axis == 2 else pixels[..., ::2, :]

    def along(other: int, steps: Iterable[int]) -> Array:
        lines = np.ascontiguousarray(np.moveaxis(pixels, other, 0))
        return np.array([np.square(lines[step:] - lines[:-step]).mean() for step in steps], float)

    planes = range(1, max(2, pixels.shape[1] // 3))
    return along(axis, distances), along(1, planes)
