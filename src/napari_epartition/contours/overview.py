"""Where a whole slide shows something, by the coarse levels of its pyramid."""

import math
from dataclasses import replace

import numpy as np

from ..images import boxes
from ..images.frames import Frame, pixels_of
from ..images.image import Image
from ..runtime.arrays import Array, Box

MOST_PIXELS = 2**24  # of a level that is read whole
LEAST_SHARE = 0.1  # of the busiest window's activity: glass with dust on it has less


def _levels(frame: Frame) -> list[Image]:
    """Of a plane, the finest first."""
    levels = frame.image.levels if frame.ndim == 2 else ()
    return [replace(frame.image, data=level) for level in levels]


def _on_level(frame: Frame, level: Image, box: Box) -> Box:
    zooms = [level.sizes[axis] / frame.image.sizes[axis] for axis in "ZYX"]
    return tuple(
        slice(int(part.start * zoom), math.ceil(part.stop * zoom))
        for part, zoom in zip(box, zooms, strict=True)
    )


def _read(frame: Frame, level: Image, box: Box) -> Array:
    pixels = pixels_of(level, frame.time, _on_level(frame, level, box))
    picked = pixels[list(frame.channels)] if frame.channels else pixels
    return np.nan_to_num(picked.astype(np.float32))


def coarse_view(frame: Frame, box: Box, size: float) -> Array | None:
    """From the coarsest level in which an object still has a pixel, less the frame's origin."""
    fine_enough = [one for one in _levels(frame) if frame.shape[2] / one.sizes["X"] <= size]
    if not fine_enough:
        return None
    return _read(frame, fine_enough[-1], box) - frame.origin.reshape(-1, 1, 1, 1)


def busy_windows(frame: Frame, windows: list[Box]) -> list[Box]:
    """Those that show the specimen, in their order; all of them if there is no pyramid."""
    small = [one for one in _levels(frame) if one.sizes["Y"] * one.sizes["X"] <= MOST_PIXELS]
    if not small:
        return windows
    pixels = _read(frame, small[0], boxes.whole(frame.shape))
    change = np.square(np.diff(pixels, append=pixels[..., -1:])).sum(0)
    scores = np.array([change[_on_level(frame, small[0], window)].mean() for window in windows])
    is_busy = scores >= LEAST_SHARE * scores.max()
    return [window for window, busy in zip(windows, is_busy, strict=True) if busy] or windows
