"""The cue for regions told apart by colour or shade: distance, in Lab for RGB."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..images import boxes
from ..images.frames import Frame
from ..images.resample import Resampling, smooth
from ..runtime.arrays import Array, Box
from ..runtime.threads import in_threads
from .maps import Maps
from .sample import Sample
from .views import busiest

SIZE_SHARE = 0.2  # of the image's side: the typical diameter, where none is given
BLUR = 0.03  # of the diameter
STEEP = 99.5  # the percentile of the slope that counts as a strong border


def usual_size(side: float) -> float:
    """In pixels, for an image with this side."""
    return min(max(SIZE_SHARE * side, 6), 100)


def _colours(frame: Frame, pixels: Array, white: float) -> Array:
    if len(pixels) != 3:
        return pixels / np.float32(white)
    from skimage.color import rgb2lab

    rgb = ((pixels + frame.origin.reshape(3, 1, 1, 1)) / white).clip(0, 1).astype(np.float32)
    return rgb2lab(rgb, channel_axis=0)


def slope(colours: Array, steps: Array) -> Array:
    total = np.zeros(colours.shape[1:], np.float32)
    for axis in np.flatnonzero(np.array(total.shape) > 1):
        total += np.square(np.gradient(colours, float(steps[axis]), axis=axis + 1)).sum(0)
    return np.sqrt(total)


@dataclass(frozen=True, eq=False)
class Colour:
    frame: Frame = field(repr=False)
    sigma: list[float]
    white: float
    steep: float  # the slope of a strong border

    @classmethod
    def of(cls, sample: Sample, size: float) -> Colour:
        frame = sample.frame
        views = busiest(sample.views, 256)
        crops = [view.pixels for view in views]
        sigma = (max(BLUR * size, 0.7) / frame.steps).tolist()
        origin = frame.origin.reshape(-1, 1, 1, 1)
        white = max(float(np.abs(crop + origin).max()) for crop in crops) or 1.0
        slopes = [
            slope(smooth(_colours(frame, view.pixels, white), sigma), frame.steps)[view.counted]
            for view in views
        ]
        steep = float(np.percentile(np.concatenate(slopes), STEEP))
        return cls(frame, sigma, white, max(steep, 1e-5))

    def on(self, frame: Frame) -> Colour:
        return replace(self, frame=frame)

    def maps(self, box: Box) -> Maps:
        frame = self.frame
        shape = boxes.shape_of(box)
        steepness = np.empty(shape, np.float32)
        colours = np.empty((len(frame.origin), *shape), np.float32)
        # In these units, a border of strength 1 is a soft step of height about 1.
        step_height = 1.8 * self.sigma[-1]

        def on_slab(slab: Box) -> None:
            part = boxes.shifted(slab, box)
            padded = boxes.grown(part, (1, 1, 1), frame.shape)
            blur = Resampling(frame.shape, frame.shape, padded, self.sigma)
            values = _colours(frame, frame.read(blur.source), self.white) / np.float32(self.steep)
            steepness[slab] = slope(blur(values), frame.steps)[boxes.relative(part, padded)]
            colours[:, *slab] = values[:, *boxes.relative(part, blur.source)] / step_height

        in_threads("Comparing colours", on_slab, boxes.slabs(shape, 16))
        return Maps(np.sqrt(np.minimum(steepness, 1)), steepness, colours=colours)
