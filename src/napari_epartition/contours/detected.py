"""The cue for objects and tissue: the detector, run where the image has its working size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..images import boxes
from ..images.frames import Frame
from ..images.resample import Resampling, scaled_shape, smooth
from ..runtime.arrays import Array, Box
from ..runtime.progress import Steps
from ..runtime.threads import in_threads
from . import network
from .colour import Colour, slope
from .maps import Maps
from .sample import CROP, Scaling, Window, busiest, crops_at

MAX_ZOOM = 4.0
THINNING = 0.5  # in a volume every second plane is enough, as the other directions fill in
# In diameters. Sections along z show no whole object in a thinner stack, or with a longer step.
THINNEST_STACK = 1.0
LONGEST_STEP = {"objects": 0.42, "tissue": 0.3}
FLOOR = 0.05  # ripples in the boundary map below this would only make needless superpixels
STEP_LIKE = 0.485  # generated membranes reach 0.45, and most generated grains lie above 0.52
COLOUR_SIZE = 1.4  # the colour cue is made for regions this much larger than the median one


def zoom_for(size: float) -> float:
    return min(network.DIAMETER / size, MAX_ZOOM)


def halo_for(shape: Sequence[int], ndim: int) -> int:
    """The context around a tile of the working grid. In a plane, the detector's whole reach costs
    little. Around a large block of a volume even half of it would double the work.
    """
    if ndim == 2:
        return 4 * network.HALO
    return network.HALO * 3 // 4 if math.prod(shape) > 128**3 else 2 * network.HALO


def step_likeness(crops: list[Array]) -> Steps[float]:
    """How steep scaled crops are on their borders: 0.5 is as steep as beside them.

    A membrane is a ridge, level on its crest, and gives less. A change of colour gives more.
    Each border pixel has one voice, so that a glaring black margin does not decide.
    """
    total = voices = 0.0
    for crop in crops:
        crest = (yield from network.detect(crop, "tissue"))[0] ** 4
        steepness = slope(smooth(crop, (0, 1.5, 1.5)), np.ones(3))
        total += float(
            (crest * steepness / (steepness + smooth(steepness, (0, 2.5, 2.5)) + 1e-9)).sum()
        )
        voices += float(crest.sum())
    return total / (voices + 1)


@dataclass(frozen=True, eq=False)
class Detected:
    frame: Frame = field(repr=False)
    content: str
    size: float
    scaling: Scaling
    colour: Colour | None  # a second cue, for tissue whose regions differ in colour or shade

    @classmethod
    def of(cls, frame: Frame, windows: list[Window], content: str, size: float) -> Steps[Detected]:
        crops = crops_at(windows, frame.steps[1:] * zoom_for(size))
        scaling, colour = Scaling.of(crops), None
        if content == "tissue":
            few = [scaling(crop) for crop in busiest(crops, CROP // 2)]
            if (yield from step_likeness(few)) > STEP_LIKE:
                colour = Colour.of(frame, windows, COLOUR_SIZE * size)
        return cls(frame, content, size, scaling, colour)

    def maps(self, box: Box) -> Steps[Maps]:
        frame = self.frame
        zooms, step = frame.steps * zoom_for(self.size), frame.steps[0] / self.size
        thick = (
            frame.ndim == 3
            and frame.shape[0] * step >= THINNEST_STACK
            and step <= LONGEST_STEP[self.content]
        )
        if not thick:
            zooms[0] = min(zooms[0], 1)
        grid = scaled_shape(frame.shape, zooms)
        needed = Resampling(grid, frame.shape, box).source
        found = yield from self._sections(grid, needed, 0, thick)
        if thick:
            for normal in (1, 2):
                found += yield from self._sections(grid, needed, normal, thick)
            found /= 3
        shape = boxes.shape_of(box)
        boundary, inside = np.empty(shape, np.float32), np.empty(shape, bool)

        def enlarge(slab: Box) -> None:
            back = Resampling(grid, frame.shape, boxes.shifted(slab, box))
            boundary[slab], foreground = back(found[:, *boxes.relative(back.source, needed)])
            inside[slab] = foreground > level
            np.maximum(boundary[slab], FLOOR, out=boundary[slab])

        level = 0.5 if self.scaling.order else np.inf  # a constant image shows nothing
        yield from in_threads("Finding contours", enlarge, boxes.slabs(shape, 8))
        if self.colour is None:
            return Maps(boundary, boundary, inside)
        steep = yield from replace(self.colour, frame=frame).maps(box)
        both = (boundary + steep.boundary**2) / 2
        return Maps(both, both, inside, steep.colours)

    def _sections(
        self, grid: tuple[int, ...], needed: Box, normal: int, thick: bool
    ) -> Steps[Array]:
        """The detector's maps on ``needed`` of the working grid, from the planes across
        one axis.
        """
        frame = self.frame
        planes = list(grid)
        if thick:
            planes[normal] = min(max(1, round(grid[normal] * THINNING)), frame.shape[normal])
        onto_grid = Resampling(planes, grid, needed)
        halo = halo_for(boxes.shape_of(needed), frame.ndim)
        window = list(
            boxes.grown(onto_grid.source, [halo * (a != normal) for a in range(3)], planes)
        )
        for axis in {0, 1, 2} - {normal}:
            window[axis] = slice(
                window[axis].start // network.STRIDE * network.STRIDE, window[axis].stop
            )
        outer = tuple(window)

        def shrink(slab: Box) -> Array:
            forth = Resampling(frame.shape, planes, boxes.shifted(slab, outer))
            return self.scaling(forth(frame.read(forth.source)))

        shape = boxes.shape_of(outer)
        parts = yield from in_threads("Resampling", shrink, boxes.slabs(shape, 16))
        pixels = np.concatenate(parts, 1 if shape[0] > 1 else 2)
        del parts
        found = yield from network.detect(np.moveaxis(pixels, normal + 1, 1), self.content)
        return onto_grid(
            np.moveaxis(found, 1, normal + 1)[:, *boxes.relative(onto_grid.source, outer)]
        )
