"""Whether many objects are far smaller than the typical ones, and by how much.

At the working size they are mere spots, as are dust and noise. So some spots are looked at closely.
"""

from __future__ import annotations

from functools import partial, reduce

import numpy as np
from scipy import ndimage

from ..models.detector import SURVEY_CELL
from ..runtime.arrays import Array
from ..runtime.threads import in_threads
from .look import Look
from .preview import Preview
from .views import View

STAGE = "Looking for smaller objects"
# In pixels at the working size.
RING = 5  # the radius at which a spot must stand out all round
NARROWEST = 7  # of the foreground of objects that the first look finds

CLOSE_UP = 64  # pixels at the closer look's working size
OCTAVES = (-2, -3)  # from the typical size, at which spots are looked at
CONTRAST = 0.2  # of the scaled range
FEWEST = 4  # small objects
LEAST_SHARE = 0.2  # of the number of typical ones. Fewer are debris, or their caps in a volume.
LOOKED_AT = 8
SURE = 0.85


def typical_objects(foreground: Array) -> Array:
    """Where the first look found objects that are no mere spots, with a rim."""
    planes = (1, 2)
    cores = ndimage.minimum_filter(foreground > 0.5, NARROWEST, axes=planes)
    return ndimage.maximum_filter(cores, NARROWEST + 2, axes=planes)


def _spots(planes: Array) -> Array:
    """How far each pixel of (channel, 1, y, x) is brighter or darker than all of a ring around it.
    Only each spot's strongest pixel is above 0.
    """
    height, width = planes.shape[2:]
    padded = np.pad(planes, [(0, 0), (0, 0), (RING, RING), (RING, RING)], "symmetric")
    ring = []
    for angle in np.linspace(0, 2 * np.pi, 12, endpoint=False):
        y = RING + round(RING * np.sin(angle))
        x = RING + round(RING * np.cos(angle))
        ring.append(padded[..., y : y + height, x : x + width])
    brighter = planes - reduce(np.maximum, ring)
    darker = reduce(np.minimum, ring) - planes
    contrast = np.maximum(brighter, darker).max(0)
    spots, _ = ndimage.label(contrast > CONTRAST)
    places = np.flatnonzero(spots)
    places = places[np.argsort(-contrast.flat[places], kind="stable")]
    _, strongest = np.unique(spots.flat[places], return_index=True)
    peaks = np.zeros_like(contrast)
    peaks.flat[places[strongest]] = contrast.flat[places[strongest]]
    return peaks


def small_octaves(preview: Preview) -> int | None:
    """The scale that suits the small objects; None if there are too few."""
    look = preview.look
    zooms = look.frame.steps[1:] * look.zoom
    peaks = [_spots(crop.pixels) * crop.counted for crop in preview.scaled]
    if sum(map(np.count_nonzero, peaks)) < FEWEST:
        return None

    spots = []
    typical_count = 0
    for crop, answer, contrast in zip(preview.crops, preview.answers, peaks, strict=True):
        taken = typical_objects(answer.foreground)
        typical_count += ndimage.label(taken)[1]
        for z, y, x in np.argwhere((contrast > 0) & ~taken):
            spots.append((contrast[z, y, x], crop, (np.array([y, x]) + 0.5) / zooms))
    if len(spots) < FEWEST:
        return None
    spots.sort(key=lambda spot: -spot[0])
    spread = spots[:: max(1, len(spots) // LOOKED_AT)][:LOOKED_AT]
    looked_at = [(crop, centre) for _, crop, centre in spread]
    chances = {}
    for octaves in OCTAVES:
        if closer := look.rescaled(octaves):
            chances[octaves] = in_threads(STAGE, partial(_chance, closer), looked_at)
    if not chances:
        return None
    best = max(chances, key=lambda octaves: np.mean(chances[octaves]))
    confirmed = np.greater(chances[best], SURE)
    expected = confirmed.mean() * len(spots)
    return best if confirmed.sum() >= FEWEST and expected >= LEAST_SHARE * typical_count else None


def _chance(closer: Look, spot: tuple[View, Array]) -> float:
    """That there is an object at a (y, x) of a crop."""
    crop, centre = spot
    zooms = closer.frame.steps[1:] * closer.zoom
    side = round(CLOSE_UP / zooms.min())
    y, x = np.maximum(centre - side / 2, 0).astype(int).tolist()
    pixels = crop.part(y, x, side).zoomed(zooms).pixels
    (chances,) = closer.detector.predict(closer.scaling(pixels)).survey.objects
    row, column = ((centre - (y, x)) * zooms / SURVEY_CELL).astype(int)
    return float(chances[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].max(initial=0))
