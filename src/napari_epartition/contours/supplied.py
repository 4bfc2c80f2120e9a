"""The cue for an image that is itself a boundary map."""

from dataclasses import dataclass, field, replace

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
    for crop in busiest(sample.views, 384):
        counted = crop.counted
        values = smooth(crop.pixels.mean(0), (0, 1, 1))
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
        values = np.sort(np.concatenate([crop.pixels.mean(0)[crop.counted] for crop in crops]))
        low = float(values[len(values) // 50])
        borders = values[values > _border_level(values)]
        high = float(borders[len(borders) * STRONG // 100]) if len(borders) else low
        return cls(sample.frame, size, low, high if high > low else np.inf)

    def on(self, frame: Frame) -> Supplied:
        return replace(self, frame=frame)

    def maps(self, box: Box) -> Maps:
        frame = self.frame
        shape = boxes.shape_of(box)
        coarse = scaled_shape(frame.shape, np.minimum(frame.steps / (WIDE * self.size), 1))
        needed = Resampling(coarse, frame.shape, box).source
        wide = self._widely_smoothed(coarse, needed)
        fine_sigma = max(FINE * self.size, min(1.0, 2 * FINE * self.size))  # noise is a pixel wide
        boundary = np.empty(shape, np.float32)
        relief = np.empty(shape, np.float32)

        def combine(slab: Box) -> None:
            part = boxes.shifted(slab, box)
            blur = Resampling(frame.shape, frame.shape, part, (fine_sigma / frame.steps).tolist())
            enlarge = Resampling(coarse, frame.shape, part)
            pixels = self._scaled(blur.source)
            slopes = enlarge(WIDE_SHARE * wide[boxes.relative(enlarge.source, needed)])
            boundary[slab] = pixels[boxes.relative(part, blur.source)]
            relief[slab] = blur(pixels) + slopes

        in_threads("Smoothing", combine, boxes.slabs(shape, 16))
        return Maps(boundary, relief)

    def _scaled(self, box: Box) -> Array:
        pixels = self.frame.read(box)
        values = pixels[0] if len(pixels) == 1 else pixels.mean(0)
        values -= self.low
        values /= self.high - self.low
        return values.clip(0, 1, out=values)

    def _widely_smoothed(self, coarse: tuple[int, ...], box: Box) -> Array:
        """On a box of a coarse grid, which is much quicker."""
        sigma = (WIDE * self.size / self.frame.steps).tolist()
        depth, height, width = shape = boxes.shape_of(box)
        smoothed = np.empty(shape, np.float32)

        def shrink(slab: Box) -> None:
            resample = Resampling(self.frame.shape, coarse, boxes.shifted(slab, box), sigma)
            smoothed[slab] = resample(self._scaled(resample.source))

        sides = (8, height, width) if depth > 1 else (1, 128, width)
        in_threads("Smoothing", shrink, boxes.grid(shape, sides))
        return smoothed
