"""Whether the quick detector can stand in for the full one: it must see the sample alike."""

import math

import numpy as np
from scipy import ndimage

from ..images.overlaps import Overlaps
from ..runtime.arrays import Array
from .look import Answer
from .preview import Preview, is_small

CLEAR = 0.5  # boundary values below this lie inside a region
LEAST_CORE = 40  # pixels at the working size
LEAST_OVERLAP = 0.7
FEWEST_CORES = 20
MOST_UNMATCHED = 0.02  # of the cores
# In a volume, the other directions make up for a section. That still costs 0.01 on generated
# tissue, so it is allowed only where it saves much time.
MOST_UNMATCHED_IN_SECTIONS = 0.05
LARGE_VOLUME = 2**21  # voxels at the working size
MOST_AREA_CHANGE = 0.02


def is_quick_enough(preview: Preview) -> bool:
    if is_small(preview.look):
        return False
    matches = []
    areas = np.zeros(2)
    for pair in zip(preview.answers, preview.seen_by(preview.look), strict=True):
        matches += _are_matched(*map(_cores, pair))
        areas += [np.count_nonzero(answer.foreground > 0.5) for answer in pair]
    is_large_volume = preview.look.is_thick and math.prod(preview.look.grid) > LARGE_VOLUME
    most = MOST_UNMATCHED_IN_SECTIONS if is_large_volume else MOST_UNMATCHED
    return (
        len(matches) >= 2 * FEWEST_CORES
        and matches.count(False) <= most * len(matches)
        and math.isclose(*areas, rel_tol=MOST_AREA_CHANGE)
    )


def _cores(answer: Answer) -> Array:
    """The insides of the regions, numbered."""
    return ndimage.label((answer.foreground > 0.5) & (answer.boundary < CLEAR))[0]


def _are_matched(first: Array, second: Array) -> list[bool]:
    """For each core of both that is no speck, whether the other has much the same one."""
    overlaps = Overlaps.of(first, second)
    is_same = overlaps.share > LEAST_OVERLAP
    matches = []
    for cores, matched in ((first, overlaps.first[is_same]), (second, overlaps.second[is_same])):
        counted = 1 + np.flatnonzero(np.bincount(cores.ravel())[1:] >= LEAST_CORE)
        matches += np.isin(counted, matched).tolist()
    return matches
