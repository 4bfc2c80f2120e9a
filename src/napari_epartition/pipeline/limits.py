"""When to tile, and what work needs in memory."""

from __future__ import annotations

import math

from ..contours.look import zoom_for
from ..images import boxes
from ..models.detector import HEADS
from ..runtime.arrays import Box
from .job import Job

TILED_ABOVE = 2**26  # pixels in a frame. Fixed, so that labels do not depend on the machine.
MAX_PIXELS = 2**40
TILE = {2: 2048, 3: 256}
BYTES_PER_PIXEL = 32
BYTES_KEPT_PER_PIXEL = 12  # labels, superpixels and the boundary map
BYTES_PER_EDGE = 150


def enlargement(job: Job) -> float:
    """How many pixels the work takes for each one of the image."""
    frame, settings = job.frame, job.fitted.settings
    factor = 1.0
    if settings.content in HEADS:
        factor = float((frame.steps * zoom_for(frame, job.size))[-frame.ndim :].prod())
    return max(
        factor, 1.0 if settings.superpixels else frame.ndim * BYTES_PER_EDGE / BYTES_PER_PIXEL
    )


def tile_sides(job: Job) -> tuple[int, ...] | None:
    """The sides of this frame's tiles; None if it is segmented whole."""
    frame, side = job.frame, job.fitted.settings.tile
    if side is None:
        factor = enlargement(job)
        if math.prod(frame.shape) * factor <= TILED_ABOVE:
            return None
        depth = min(frame.shape[0], TILE[3]) if frame.ndim == 3 else 1
        side = TILE[frame.ndim]
        while side > 64 and side**2 * min(side, depth) * factor > 1.5 * TILE[3] ** 3:
            side //= 2
    return tuple(min(side, length) for length in frame.shape)


def tile_memory(job: Job, read: Box, sides: tuple[int, ...]) -> float:
    image = job.frame.image
    pixels = math.prod(boxes.shape_of(read))
    source = pixels * image.sizes["C"] * (image.data.dtype.itemsize + 2)
    return source + 1.5 * BYTES_PER_PIXEL * math.prod(sides) * enlargement(job)
