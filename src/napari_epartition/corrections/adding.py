"""Outline an object that was missed, from one spot in it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from ..images import boxes
from ..runtime.arrays import Array, Box
from ..store.canvas import Canvas
from .correction import Spot
from .evidence import Evidence

ADDED_REACH = 1.0  # typical diameters from the click, within which an added object lies
INSIDE = 1  # the markers of the watershed
AROUND = 2


class Outline(NamedTuple):
    box: Box
    inside: Array


def outline_at(canvas: Canvas, evidence: Evidence, spot: Spot) -> Outline:
    """By the steepest change in the image between the spot and a ring around it."""
    frame = evidence.frame
    reach = ADDED_REACH * evidence.size
    box = frame.around(boxes.at(spot), reach)
    centre = boxes.within(spot, box)
    is_free = (canvas.read(box) == 0) & ~evidence.is_outside(box)
    sigma = np.maximum(evidence.size / 16 / frame.steps, 0.5)
    slope = sum(ndimage.gaussian_gradient_magnitude(channel, sigma) for channel in frame.read(box))
    distance = _distance_from(centre, is_free.shape, frame.steps)
    markers = np.zeros(is_free.shape, int)
    markers[distance <= evidence.size / 8] = INSIDE
    markers[distance >= 0.95 * reach] = AROUND
    relief = slope / (np.max(slope) or 1) + evidence.heights(box)
    inside = watershed(relief, markers, mask=is_free, compactness=0.1 / reach) == INSIDE
    pieces, _ = ndimage.label(inside)
    return Outline(box, pieces == pieces[centre])


def _distance_from(centre: Spot, shape: tuple[int, ...], steps: Array) -> Array:
    along = zip(np.indices(shape, sparse=True), centre, steps, strict=True)
    return np.sqrt(sum(((index - middle) * step) ** 2 for index, middle, step in along))
