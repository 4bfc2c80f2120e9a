"""The cue for an image that is itself a boundary map."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..images import boxes
from ..images.frames import Frame
from ..images.resample import Resampling, scaled_shape, smooth
from ..runtime.arrays import Array, Box
from ..runtime.threads import in_threads
from .maps import Maps
from .sample import Sample
from .views import busiest

FINE = 0.02  # of the diameter: the smoothing that keeps noise from making superpixels
WIDE = 0.15  # of the diameter: the smoothing that gives flat interiors a slope
WIDE_SHARE = 0.8  # enough that a basin does not reach through a gap in a wall
STRONG = 85  # the percentile, among the pixels on borders, that is scaled to 1


def _border_level(values: Array) -> float:
    return float(values.mean() + values.std() / 4)


def spacing_of_borders(sample: Sample) -> float:
    """A typical diameter in pixels: the mean distance between borders along rows and columns."""
    crossings = length = 0.0
    for crop, counted in busiest(sample.views, 384):
        values = smooth(crop.mean(0), (0, 1, 1))
        high = counted & (values > _border_level(values[counted]))
        for axis in (1, 2):
            crossings += np.count_nonzero(np.diff(high, axis=axis)) / 2
            length += np.count_nonzero(counted) * sample.frame.steps[axis]
    return float(np.clip(length / max(crossings, 1), 4, 400))


@dataclass(frozen=True, eq=False)
class Supplied:
    frame: Frame = field(repr=False)
    size: float
    low: float
    high: float

    @classmethod
    def of(cls, sample: Sample, size: float) -> Supplied:
        crops = busiest(sample.views, 256)
        values = np.sort(np.concatenate([crop.mean(0)[counted] for crop, counted in crops]))
        low = float(values[len(values) // 50])
        borders = values[values > _border_level(values)]
        high = float(borders[len(borders) * STRONG // 100]) if len(borders) else low
        return cls(sample.frame, size, low, high if high > low else np.inf)

    def maps(self, box: Box) -> Maps:
        frame, shape = self.frame, boxes.shape_of(box)
        coarse = scaled_shape(frame.shape, np.minimum(frame.steps / (WIDE * self.size), 1))
        needed = Resampling(coarse, frame.shape, box).source
        sigma = (WIDE * self.size / frame.steps).tolist()

        def read(resampling: Resampling) -> Array:
            pixels = frame.read(resampling.source)
            values = pixels[0] if len(pixels) == 1 else pixels.mean(0)
            return ((values - self.low) / (self.high - self.low)).clip(0, 1)

        def shrink(slab: Box) -> Array:
            forth = Resampling(frame.shape, coarse, boxes.shifted(slab, needed), sigma)
            return forth(read(forth))

        depth, height, width = boxes.shape_of(needed)
        parts = boxes.grid(
            (depth, height, width), (16, height, width) if depth > 1 else (1, 128, width)
        )
        wide = np.concatenate(in_threads("Smoothing", shrink, parts), int(depth == 1))
        fine_sigma = max(FINE * self.size, min(1.0, 2 * FINE * self.size))  # noise is a pixel wide
        maps = Maps(np.empty(shape, np.float32), np.empty(shape, np.float32))

        def combine(slab: Box) -> None:
            part = boxes.shifted(slab, box)
            fine = Resampling(frame.shape, frame.shape, part, (fine_sigma / frame.steps).tolist())
            back = Resampling(coarse, frame.shape, part)
            pixels = read(fine)
            maps.boundary[slab] = pixels[boxes.relative(part, fine.source)]
            maps.relief[slab] = fine(pixels) + back(
                WIDE_SHARE * wide[boxes.relative(back.source, needed)]
            )

        in_threads("Smoothing", combine, boxes.slabs(shape, 16))
        return maps
