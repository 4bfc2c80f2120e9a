"""Whether many objects are far smaller than the typical ones, and by how much.

At the working size they are mere spots, as are dust and noise. So some spots are looked at closely.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..images.nearby import highest_nearby, lowest_nearby
from ..images.resample import Resampling, scaled_shape
from ..models.detector import SURVEY_CELL
from ..runtime.arrays import Array
from ..runtime.compiled import kernel
from ..runtime.threads import in_threads
from .look import LEAST_GAIN, Look
from .preview import Preview
from .views import View

STAGE = "Looking for smaller objects"
# In pixels at the working size.
RING = 5  # the radius at which a spot must stand out all round
ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
ON_THE_RING = RING + np.rint(RING * np.column_stack([np.sin(ANGLES), np.cos(ANGLES)])).astype(int)
NARROWEST = 7  # of the foreground of objects that the first look finds

CLOSE_UP = 64  # pixels at the closer look's working size: on 48, the detector is less sure
OCTAVES = (-2, -3)  # from the typical size, at which spots are looked at
CONTRAST = 0.2  # of the scaled range
FEWEST = 4  # small objects
LEAST_SHARE = 0.2  # of the number of typical ones. Fewer are debris, or their caps in a volume.
LOOKED_AT = 8
SURE = 0.85


class Spot(NamedTuple):
    """Its strongest pixel, in a crop at the working size."""

    contrast: float
    y: int
    x: int


def typical_objects(foreground: Array) -> Array:
    """Where the first look found objects that are no mere spots, with a rim."""
    cores = lowest_nearby(foreground > 0.5, NARROWEST // 2)
    return highest_nearby(cores, NARROWEST // 2 + 1)


@kernel
def _raise_to_contrast(plane: Array, ring: Array, contrast: Array) -> None:
    """How far each pixel of a padded plane is brighter or darker than all of its ring."""
    height, width = contrast.shape
    highest = np.empty(width, np.float32)
    lowest = np.empty(width, np.float32)
    for y in range(height):
        highest[:] = -np.inf
        lowest[:] = np.inf
        for down, across in ring:
            row = plane[y + down, across:]
            for x in range(width):
                highest[x] = max(highest[x], row[x])
                lowest[x] = min(lowest[x], row[x])
        row = plane[y + RING, RING:]
        for x in range(width):
            contrast[y, x] = max(contrast[y, x], row[x] - highest[x], lowest[x] - row[x])


def _spots(crop: View) -> list[Spot]:
    """The places that stand out all round, in any channel of a scaled crop."""
    _, width = crop.shape
    contrast = np.zeros(crop.shape, np.float32)
    for plane in crop.pixels[:, 0]:
        _raise_to_contrast(np.pad(plane, RING, "symmetric"), ON_THE_RING, contrast)
    stands_out = contrast > CONTRAST
    places = np.flatnonzero(stands_out)
    if not len(places):
        return []
    places = places[np.argsort(-contrast.flat[places], kind="stable")]
    _, strongest = np.unique(ndimage.label(stands_out)[0].flat[places], return_index=True)
    peaks = np.sort(places[strongest])
    peaks = peaks[crop.counted.flat[peaks]]
    return [Spot(contrast.flat[peak], *divmod(peak, width)) for peak in peaks.tolist()]


def small_octaves(preview: Preview) -> int | None:
    """The scale that suits the small objects; None if there are too few."""
    look = preview.look
    spots_by_crop = [_spots(crop) for crop in preview.scaled]
    if sum(map(len, spots_by_crop)) < FEWEST:
        return None

    lone = []
    typical_count = 0
    for crop, answer, spots in zip(preview.crops, preview.answers, spots_by_crop, strict=True):
        (taken,) = typical_objects(answer.foreground)
        typical_count += ndimage.label(taken)[1]
        lone += [(spot, crop) for spot in spots if not taken[spot.y, spot.x]]
    least = LEAST_SHARE * typical_count
    if len(lone) < max(FEWEST, least):
        return None
    lone.sort(key=lambda pair: -pair[0].contrast)
    looked_at = lone[:: max(1, len(lone) // LOOKED_AT)][:LOOKED_AT]
    chances = {}
    zoom = look.zoom
    for octaves in OCTAVES:
        closer = look.rescaled(octaves)
        if closer and closer.zoom >= LEAST_GAIN * zoom:
            chances[octaves] = _chances(look, closer, looked_at)
            zoom = closer.zoom
    if not chances:
        return None
    best = max(chances, key=lambda octaves: chances[octaves].mean())
    confirmed = chances[best] > SURE
    return best if confirmed.sum() >= FEWEST and confirmed.mean() * len(lone) >= least else None


def _chances(look: Look, closer: Look, spots: list[tuple[Spot, View]]) -> Array:
    """That there is an object at each of some spots, in their crops of the image."""
    steps = look.frame.steps[1:]
    sides = scaled_shape((CLOSE_UP, CLOSE_UP), 1 / (steps * closer.zoom))
    windows = []
    for spot, crop in spots:
        centre = (np.array([spot.y, spot.x]) + 0.5) / (steps * look.zoom)
        y, x = np.rint(centre - np.divide(sides, 2)).astype(int).tolist()
        rows = crop.pixels[:, 0].take(range(y, y + sides[0]), 1, mode="clip")
        windows.append(rows.take(range(x, x + sides[1]), 2, mode="clip"))
    enlarge = Resampling((len(spots), *sides), (len(spots), CLOSE_UP, CLOSE_UP))
    close_ups = closer.scaling(enlarge(np.stack(windows, 1)))
    predictions = in_threads(STAGE, closer.detector.survey, np.array_split(close_ups, 2, 1))
    objects = np.concatenate([prediction.survey.objects for prediction in predictions])
    middle = CLOSE_UP // SURVEY_CELL // 2
    around = slice(middle - 2, middle + 2)
    return objects[:, around, around].max((1, 2))
