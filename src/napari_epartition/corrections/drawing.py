"""Put what was drawn in place of whatever lies under it."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from ..images import boxes
from ..runtime.arrays import Array
from ..store.canvas import Canvas
from .correction import Drawing
from .evidence import Evidence

COVERED = 0.5  # of a region. If a drawing covers more, the drawing stands for it.


def draw(canvas: Canvas, evidence: Evidence, drawing: Drawing, new_id: Callable[[], int]) -> int:
    """Gives the id that the drawn pixels get."""
    under = np.unique(canvas.read(drawing.box)[drawing.pixels_in(drawing.box)])
    touched = under[under > 0].tolist()
    extents = [box for box in map(canvas.extent, touched) if box]
    box = evidence.frame.around(boxes.union([drawing.box, *extents]), 1)
    labels = canvas.read(box)
    drawn = drawing.pixels_in(box)
    spared = set(map(canvas.at, drawing.spared))

    covered = {}  # the pixels under the drawing, of each region that it stands for
    leftovers = np.zeros(labels.shape, bool)
    for region in set(touched) - spared:
        pixels = labels == region
        overlap = int(np.count_nonzero(pixels & drawn))
        if overlap > COVERED * np.count_nonzero(pixels):
            covered[region] = overlap
            leftovers |= pixels & ~drawn
        else:
            leftovers |= _cut_off(pixels & ~drawn)

    labels[drawn | leftovers] = 0
    if evidence.is_tissue and drawing.kind == "draw":
        _give_to_neighbours(labels, leftovers)
    region = 0
    if drawing.kind == "draw":
        region = _id_for(canvas, drawing, covered) or new_id()
    labels[drawn] = region
    canvas.write(box, labels)
    return region


def _cut_off(pixels: Array) -> Array:
    """All but the largest piece."""
    pieces, _ = ndimage.label(pixels)
    largest = 1 + np.bincount(pieces.ravel())[1:].argmax()
    return pixels & (pieces != largest)


def _give_to_neighbours(labels: Array, leftovers: Array) -> None:
    """In place. What touches no other region stays background."""
    from skimage.segmentation import watershed

    if leftovers.any():
        spread = watershed(leftovers, labels, mask=leftovers | (labels > 0))
        labels[leftovers] = spread[leftovers]


def _id_for(canvas: Canvas, drawing: Drawing, covered: dict[int, int]) -> int | None:
    if drawing.label and (drawing.label in covered or canvas.extent(drawing.label) is None):
        return drawing.label
    return max(sorted(covered), key=covered.__getitem__, default=None)
