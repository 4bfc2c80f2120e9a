"""From pixels to a graph, for any box of one frame. An image in memory is the case of one box."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..contours.colour import Colour
from ..contours.detected import Detected
from ..contours.maps import Maps
from ..contours.sample import Sample
from ..contours.supplied import Supplied
from ..graph import seams, seeds, superpixels
from ..graph.learnt import Typical, with_learnt_weights
from ..graph.patch import Patch, means, weigh
from ..images import boxes
from ..images.frames import Frame
from ..runtime.arrays import Array, Box
from .fitting import Fitted
from .guides import Guides

FOREGROUND = 0.5  # the probability above which a pixel may belong to an object
MARGIN = 0.5  # diameters around a tile, so that superpixels on its seams come out as in the whole


class Weighed(NamedTuple):
    nodes: Array
    boundary: Array  # NaN outside the mask
    patch: Patch
    faces: dict[tuple[int, int], seams.Face]
    values: Array | None  # of the nodes, for the start of the expansion solver


@dataclass(frozen=True)
class Job:
    """One frame, with every choice made."""

    fitted: Fitted
    guides: Guides
    cue: Detected | Supplied | Colour
    size: float  # pixels

    @classmethod
    def of(cls, fitted: Fitted, guides: Guides, sample: Sample) -> Job:
        content, size = fitted.settings.content, fitted.in_pixels(fitted.settings.size or 0)
        if content == "boundaries":
            return cls(fitted, guides, Supplied.of(sample, size), size)
        if content == "color":
            return cls(fitted, guides, Colour.of(sample, size), size)
        return cls(
            fitted,
            guides,
            Detected.of(fitted.model.detector, sample, content, size),
            size,
        )

    @property
    def frame(self) -> Frame:
        return self.cue.frame

    @property
    def uses_colour(self) -> bool:
        return isinstance(self.cue.colour if isinstance(self.cue, Detected) else self.cue, Colour)

    def volume(self, diameter: float) -> float:
        """The pixels in a disc or a ball, as far as the stack's thickness lets it be one."""
        frame = self.frame
        planes, _, _ = boxes.shape_of(frame.field)
        depth = min(2 / 3 * diameter / frame.steps[0], planes) if frame.ndim == 3 else 1
        return math.pi / 4 * diameter**2 * max(depth, 1)

    @property
    def typical(self) -> Typical:
        ndim = self.frame.ndim
        pixels = self.volume(self.size)
        outline = 2 * ndim * pixels * self.frame.steps[0] / self.size  # as of a disc or a ball
        return Typical(pixels, outline, ndim, self.fitted.settings.content == "tissue")

    def reweighed(self, patch: Patch) -> Patch:
        """With learnt weights, if the graph is like those that they were learnt on."""
        has_basins = self.fitted.settings.superpixels and not self.guides.superpixels
        if isinstance(self.cue, Detected) and has_basins and not self.uses_colour:
            return with_learnt_weights(patch, self.fitted.model.borders, self.typical)
        return patch

    def holding(self, box: Box) -> Job:
        return replace(self, cue=replace(self.cue, frame=self.frame.holding(box)))

    def outside(self, box: Box) -> Array | None:
        """Where there is to be no region: off the mask, and where the image shows nothing."""
        outside = self.frame.missing(box)
        if self.guides.mask:
            off = ~self.guides.mask.is_set(self.frame.time, box)
            outside = off if outside is None else outside | off
        return outside

    def weigh(self, core: Box) -> Weighed:
        frame = self.frame
        outer = boxes.grown(core, frame.reach(MARGIN * self.size), frame.shape)
        maps = self.cue.maps(outer)
        nodes = self._superpixels(maps, outer)
        faces = {}
        seed_of = None
        if outer != core:
            inner = boxes.relative(core, outer)
            if maps.colours is not None:  # a superpixel that a seam cuts keeps its whole colour
                maps = maps._replace(
                    colours=means(nodes, maps.colours).astype(np.float32).take(nodes, 1)
                )
            outer_nodes, nodes = nodes, superpixels.pieces(nodes[inner])
            faces = seams.faces(nodes, outer_nodes, maps.boundary, inner)
            del outer_nodes
            maps = maps.cropped(inner)
        if self.guides.seeds:
            sown = self.guides.seeds.ids(frame.time, core) * ~np.isnan(maps.boundary)
            nodes, seed_of = seeds.plant(nodes, sown, maps.boundary)
        patch = weigh(nodes, maps, frame.steps, core, frame.field)
        if seed_of is not None:
            patch = replace(patch, seeds=seed_of)
        values = None
        if self.fitted.settings.solver == "expansion":
            channels = frame.read(core) if maps.colours is None else maps.colours
            values = means(nodes, channels).T
        return Weighed(nodes, maps.boundary, patch, faces, values)

    def _superpixels(self, maps: Maps, box: Box) -> Array:
        """Also marks in ``maps`` what is outside."""
        settings, outside, relief = self.fitted.settings, self.outside(box), maps.relief
        guide = self.guides.superpixels
        given = guide.ids(self.frame.time, box) if guide else None
        if given is not None:
            outside = (given == 0) if outside is None else outside | (given == 0)
        if outside is not None:
            maps.boundary[outside] = relief[outside] = np.nan
        if given is not None:
            return superpixels.pieces(given * ~np.isnan(relief))
        if settings.content in ("objects", "cells") and maps.foreground is not None:
            relief = np.where(maps.foreground > FOREGROUND, relief, np.float32(np.nan))
        if not settings.superpixels:
            return superpixels.single_pixels(~np.isnan(relief))
        return superpixels.basins(relief, self.frame.steps)
