"""One look of the detector at a frame, at one scale: in a volume, from all three directions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..images import boxes
from ..images.frames import Frame
from ..images.nearby import highest_nearby
from ..images.resample import Resampling, scaled_shape
from ..models.detector import STRIDE, SURVEY_CELL, Detector, Prediction
from ..models.model import quick_detector
from ..runtime.arrays import Array, Box
from ..runtime.threads import in_threads
from .evenness import is_empty, white_glass
from .scaling import Scaling

LEAST_GAIN = 1.5  # in zoom, for another look to be worth taking
THINNING = 0.35  # in a volume every third plane is enough, as the other directions fill in
CLEAR_THINNING = 0.25  # where the quick detector will do; that costs 0.003 on generated volumes
# In diameters. Sections along z show no whole object in a thinner stack, or with a longer step.
THINNEST_STACK = 1.0
LONGEST_STEP = {"objects": 0.42, "cells": 0.42, "tissue": 0.3}
BLOCK = 640  # the side of a block: longer ones take more memory and save no time
HALVED_ABOVE = 192
CLEAR_HALO = 16  # around a block, where the quick detector will do: clear borders need no more
BATCH = 2**17  # pixels of small planes run at once
# For objects, half of the boundary map is shallowness. That parts nuclei at necks with no visible
# seam, and leaves an evenly thin object whole.
NECKS = 0.5
NEARBY = 19  # pixels: most of a diameter
LEAST_DEPTH = 0.3


class Answer(NamedTuple):
    """The detector's maps on some box."""

    boundary: Array
    foreground: Array
    # Of the first look: the chance that regions are too large, less that they are too small.
    # Of a second look: the chance that it suits them.
    verdict: Array

    def on(self, box: Box) -> Answer:
        return Answer(*(one[box] for one in self))


class _Sections(NamedTuple):
    """The maps of an `Answer` from the planes across one axis, of which only some may be seen."""

    maps: Array
    covered: Box
    grid: Sequence[int]  # the shape of the field, in those planes

    def on(self, grid: Sequence[int], box: Box) -> Array:
        resample = Resampling(self.grid, grid, box)
        return resample(self.maps[:, *boxes.relative(resample.source, self.covered)])


def halo_for(detector: Detector, shape: Sequence[int], ndim: int) -> int:
    """The context around a tile of the working grid. In a plane, the detector's whole reach costs
    little. Around a large block of a volume even half of it would double the work.
    """
    if ndim == 2:
        return 4 * detector.halo
    return detector.halo * 3 // 4 if math.prod(shape) > 128**3 else 2 * detector.halo


def reach_of(detector: Detector, frame: Frame, size: float, core: Box) -> float:
    """How far from a box, in pixels of the plane, the image bears on the answer of a look."""
    zoom = detector.zoom_for(size, frame.ndim)
    working = scaled_shape(boxes.shape_of(core), frame.steps * zoom)
    return (halo_for(detector, working, frame.ndim) + STRIDE + 8) / zoom  # 8 for resampling twice


@dataclass(frozen=True, eq=False)
class Look:
    detector: Detector
    frame: Frame
    scaling: Scaling
    content: str
    size: float  # pixels of the image: the diameter that this look suits
    is_second: bool = False
    is_quick: bool = False  # the quick detector stands in

    @property
    def zoom(self) -> float:
        return self.detector.zoom_for(self.size, self.frame.ndim)

    @cached_property
    def is_thick(self) -> bool:
        step = self.frame.steps[0] / self.size
        depth = boxes.shape_of(self.frame.field)[0] * step
        return (
            self.frame.ndim == 3 and depth >= THINNEST_STACK and step <= LONGEST_STEP[self.content]
        )

    @cached_property
    def grid(self) -> tuple[int, ...]:
        """The shape of the frame's field at the working size."""
        zooms = self.frame.steps * self.zoom
        if not self.is_thick:
            zooms[0] = min(zooms[0], 1)
        return scaled_shape(boxes.shape_of(self.frame.field), zooms)

    def rescaled(self, octaves: int) -> Look | None:
        """A look at regions of another size, unless the limit on zoom makes it much the same."""
        other = replace(self, size=self.size * 2.0**octaves, is_second=True, is_quick=False)
        gain = other.zoom / self.zoom
        return None if 1 / LEAST_GAIN < gain < LEAST_GAIN else other

    def onto_image(self, box: Box) -> Resampling:
        field = self.frame.field
        return Resampling(self.grid, boxes.shape_of(field), boxes.relative(box, field))

    def answer(self, needed: Box) -> Answer:
        """On a box of the working grid."""
        if not self.is_thick:
            return Answer(*self._sections(needed, 0).on(self.grid, needed))
        directions = [self._sections(needed, normal) for normal in range(3)]
        shape = boxes.shape_of(needed)
        maps = np.zeros((len(Answer._fields), *shape), np.float32)

        def average(slab: Box) -> None:
            total = maps[:, *slab]
            for sections in directions:
                total += sections.on(self.grid, boxes.shifted(slab, needed))
            total /= len(directions)

        in_threads("Finding contours", average, boxes.slabs(shape, 4))
        return Answer(*maps)

    def _sections(self, needed: Box, normal: int) -> _Sections:
        frame = self.frame
        field_shape = boxes.shape_of(frame.field)
        planes = list(self.grid)
        if self.is_thick:
            thinning = CLEAR_THINNING if self.is_quick else THINNING
            planes[normal] = min(max(1, round(planes[normal] * thinning)), field_shape[normal])
        onto_grid = Resampling(planes, self.grid, needed)
        halo = self.detector.halo
        if not self.is_second:
            halo = halo_for(self.detector, boxes.shape_of(needed), frame.ndim)
        window = list(boxes.grown(onto_grid.source, [halo] * 3, planes))
        window = [slice(part.start // STRIDE * STRIDE, part.stop) for part in window]
        window[normal] = onto_grid.source[normal]
        outer = tuple(window)

        def at_working_size(slab: Box) -> Array:
            resample = Resampling(field_shape, planes, boxes.shifted(slab, outer))
            return self.scaling(resample(frame.read(boxes.shifted(resample.source, frame.field))))

        shape = boxes.shape_of(outer)
        parts = in_threads("Resampling", at_working_size, boxes.slabs(shape, 16))
        pixels = np.concatenate(parts, 1 if shape[0] > 1 else 2)
        del parts
        found = self.detect(np.moveaxis(pixels, normal + 1, 1))
        return _Sections(np.moveaxis(found, 1, normal + 1), outer, planes)

    def detect(self, planes: Array) -> Array:
        """From (channel, plane, y, x) to (map, plane, y, x), block by block."""
        shape = planes.shape[1:]
        maps = np.empty((len(Answer._fields), *shape), np.float32)
        halo = CLEAR_HALO if self.is_quick else self.detector.halo

        def on_block(core: Box) -> None:
            window = boxes.grown(core, (0, halo, halo), shape)
            if is_empty(planes[:, *window], self.scaling, self.frame):
                maps[:, *core] = 0
                return
            for whole, part in zip(maps, self._surely(planes[:, *window]), strict=True):
                whole[core] = part[boxes.relative(core, window)]

        height, width = _block_sides(shape)
        blocks = boxes.grid(shape, (max(1, BATCH // (height * width)), height, width))
        in_threads("Finding contours", on_block, blocks)
        return maps

    def predict(self, planes: Array) -> Answer:
        """On scaled planes of (channel, plane, y, x) at the working size."""
        detector = quick_detector() if self.is_quick else self.detector
        return self._answer_of(detector.predict(planes, self.content), planes)

    def _surely(self, planes: Array) -> Answer:
        """The full detector takes over a block where the quick one is unsure. In a volume, the
        other directions make up for that.
        """
        if self.is_quick:
            prediction = quick_detector().predict(planes, self.content)
            if self.is_thick or not prediction.is_unsure():
                return self._answer_of(prediction, planes)
        return self._answer_of(self.detector.predict(planes, self.content), planes)

    def _answer_of(self, prediction: Prediction, planes: Array) -> Answer:
        boundary, foreground, depth = prediction.contours()
        if self.content != "tissue":
            if (glass := white_glass(planes, self.scaling, self.frame)) is not None:
                foreground[glass] = 0
            boundary = _with_necks(boundary, depth)
        survey = prediction.survey
        count, rows, columns = survey.octaves.shape
        enlarge = Resampling(
            (count, rows, columns),
            (count, rows * SURVEY_CELL, columns * SURVEY_CELL),
            boxes.whole(boundary.shape),
        )
        if self.is_second:
            return Answer(boundary, foreground, enlarge(survey.objects + survey.tissue))
        return Answer(boundary, foreground, enlarge(survey.too_large - survey.too_small))


def _block_sides(shape: Sequence[int]) -> list[int]:
    """A single plane gets an even number of blocks, so that two cores can share them."""
    depth, *plane = shape
    counts = [math.ceil(length / BLOCK) for length in plane]
    if depth == 1 and math.prod(counts) % 2 and max(plane) > HALVED_ABOVE:
        counts[int(np.argmax(plane))] += 1
    most = [math.ceil(length / count) for length, count in zip(plane, counts, strict=True)]
    return boxes.even_sides(plane, most, STRIDE)


def _with_necks(boundary: Array, depth: Array) -> Array:
    """Mix in the shallowness beside the deepest place nearby. That is near 1 at necks, and 0 along
    the middle of a thin cell.
    """
    _, height, width = depth.shape
    deepest = np.maximum(highest_nearby(depth[:, ::2, ::2], NEARBY // 4), LEAST_DEPTH)
    shallowness = 1 - depth / deepest.repeat(2, 2).repeat(2, 1)[:, :height, :width]
    return boundary + NECKS * (shallowness - boundary)
