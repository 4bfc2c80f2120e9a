"""Outline an object that was missed, from one spot in it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from ..images import boxes
from ..images.resample import Resampling, scaled_shape
from ..runtime.arrays import Array, Box
from .correction import Spot
from .evidence import Evidence

REACHES = {2: (0.6, 1, 2, 4, 8), 3: (0.6, 1, 2)}  # typical diameters from the spot
CLEAR = 0.3  # boundary values below this lie inside a region
SPECK = 0.25  # of the diameter: a smaller clear area is no region of its own
SMALLEST = 0.4  # likewise: the detector has then seen only a part of the object
WORKING_REACH = 16  # pixels: the image is shrunk to this, so that every reach looks alike
SMOOTHING = 1.0  # pixels, there
PER_OCTAVE = 0.6  # a factor on an outline's contrast, for its reach being unusual
CLEAREST = 10  # a higher contrast says no more: the background along bright objects has one too
INSIDE = 1  # the markers of the watersheds
AROUND = 2

type Taken = Callable[[Box], Array]  # gives, for a box, where other objects are


class Outline(NamedTuple):
    box: Box
    inside: Array
    contrast: float = 0.0


def outline_at(is_taken: Taken, evidence: Evidence, spot: Spot) -> Outline:
    """By the borders that the detector saw, if it saw a region there; else by the image."""
    reaches = REACHES[evidence.frame.ndim]
    if evidence.superpixels.read(evidence.frame.time, boxes.at(spot)).any():
        for reach in reaches[1:]:
            outline = _by_boundary_map(is_taken, evidence, spot, reach * evidence.size)
            if _is_cut_off(outline, evidence.frame.shape):
                continue
            if outline.inside.sum() >= _pixels_across(SMALLEST * evidence.size, evidence):
                return outline
            break

    def merit(reach: float) -> float:
        return float(outlines[reach].contrast * PER_OCTAVE ** abs(np.log2(reach)))

    outlines = {one: _by_image(is_taken, evidence, spot, one * evidence.size) for one in reaches}
    return outlines[max(outlines, key=merit)]


def _pixels_across(side: float, evidence: Evidence) -> float:
    """Of a square or a cube."""
    return float(side**evidence.frame.ndim / evidence.frame.steps[0])


def _is_cut_off(outline: Outline, shape: tuple[int, ...]) -> bool:
    """By its box, short of the frame's edge."""
    extent = boxes.shifted(boxes.around(outline.inside), outline.box)
    return not boxes.contains(outline.box, boxes.grown(extent, (1, 1, 1), shape))


def _piece_at(centre: Spot, mask: Array) -> Array:
    mask[centre] = True
    pieces, _ = ndimage.label(mask)
    return np.asarray(pieces == pieces[centre])


def _by_boundary_map(is_taken: Taken, evidence: Evidence, spot: Spot, reach: float) -> Outline:
    frame = evidence.frame
    box = frame.around(boxes.at(spot), reach)
    centre = boxes.within(spot, box)
    heights = evidence.heights(box)
    is_seen = evidence.superpixels.read(frame.time, box) > 0
    is_free = _piece_at(centre, ~is_taken(box) & is_seen)
    cores, _ = ndimage.label(is_free & (heights < CLEAR))
    is_speck = np.bincount(cores.ravel()) < _pixels_across(SPECK * evidence.size, evidence)
    cores[is_speck[cores]] = 0
    basins = watershed(heights, cores, mask=is_free)
    return Outline(box, _piece_at(centre, is_free & (basins == basins[centre])))


def _by_image(is_taken: Taken, evidence: Evidence, spot: Spot, reach: float) -> Outline:
    """Along the steepest change between the spot and a ring around it."""
    frame = evidence.frame
    box = frame.around(boxes.at(spot), reach)
    centre = boxes.within(spot, box)
    is_free = ~is_taken(box) & ~evidence.is_outside(box)
    slope = _slope(frame.read(box), frame.steps * WORKING_REACH / reach)
    distance = _distance_from(centre, is_free.shape, frame.steps)
    markers = np.zeros(is_free.shape, int)
    markers[distance <= min(reach, evidence.size) / 8] = INSIDE
    markers[distance >= 0.95 * reach] = AROUND
    relief = slope / (slope.max() or 1) + evidence.heights(box)
    basins = watershed(relief, markers, mask=is_free, compactness=0.1 / reach)
    inside = _piece_at(centre, basins == INSIDE)

    rim = inside & ndimage.binary_dilation(is_free & ~inside)  # not that along other regions
    usual = np.median(slope[inside]) + np.median(slope) + 1e-9
    contrast = np.percentile(slope[rim], 25) / usual if rim.any() else 0.0
    # Where the image's edge ends an outline, nothing speaks for it.
    at_edge = sum(np.count_nonzero(inside.take([0, -1], axis)) for axis in (1, 2))
    seen = np.count_nonzero(rim) / (np.count_nonzero(rim) + at_edge or 1)
    return Outline(box, inside, float(min(contrast, CLEAREST) * seen))


def _slope(pixels: Array, zooms: Array) -> Array:
    """Of (channel, z, y, x), as it looks at a coarser scale."""
    shape = pixels.shape[1:]
    coarse = scaled_shape(shape, np.minimum(zooms, 1))
    shrunk = Resampling(shape, coarse)(pixels)
    slope = sum(ndimage.gaussian_gradient_magnitude(channel, SMOOTHING) for channel in shrunk)
    return Resampling(coarse, shape)(np.asarray(slope))


def _distance_from(centre: Spot, shape: tuple[int, ...], steps: Array) -> Array:
    along = zip(np.indices(shape, sparse=True), centre, steps, strict=True)
    return np.sqrt(sum(((index - middle) * step) ** 2 for index, middle, step in along))
