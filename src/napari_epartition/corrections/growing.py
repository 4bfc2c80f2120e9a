"""Add an object among grown ones. Their rings give way to it, as if it had been there all along."""

import numpy as np
from scipy import ndimage

from ..images import boxes
from ..runtime.arrays import Array, Box
from ..store.canvas import Canvas
from ..store.labels import Edits, Labels
from .adding import Outline
from .evidence import Evidence


def is_taken(canvas: Canvas, nuclei: Labels | None, box: Box) -> Array:
    """By an object. Where the ``nuclei`` are the objects before growing, rings do not count."""
    labels = canvas.read(box)
    if nuclei is None:
        return labels > 0
    taken = (labels > 0) & (nuclei.read(canvas.time, box) > 0)
    drawn = [
        one for one in np.setdiff1d(labels, [0]).tolist() if not _has_nucleus(canvas, nuclei, one)
    ]
    return taken | np.isin(labels, drawn)


def _has_nucleus(canvas: Canvas, nuclei: Labels, region: int) -> bool:
    box = canvas.extent(region) or ()
    return bool(nuclei.read(canvas.time, box)[canvas.read(box) == region].any())


def add_grown(
    canvas: Canvas, nuclei: Labels | None, evidence: Evidence, outline: Outline, region: int
) -> None:
    frame = evidence.frame
    under = np.unique(canvas.read(frame.around(outline.box, evidence.grow)))
    extents = [box for box in map(canvas.extent, under[under > 0].tolist()) if box]
    box = boxes.union([frame.around(outline.box, 2 * evidence.grow), *extents])
    labels = canvas.read(box)
    inside = np.zeros(labels.shape, bool)
    inside[boxes.relative(outline.box, box)] = outline.inside

    taken = is_taken(canvas, nuclei, box)
    distance = ndimage.distance_transform_edt(~inside, frame.steps)
    is_ours = (distance <= evidence.grow) & ~taken & ~evidence.is_outside(box)
    if taken.any():
        is_ours &= (labels == 0) | (distance < ndimage.distance_transform_edt(~taken, frame.steps))
    grown = ndimage.binary_propagation(inside, mask=inside | is_ours)
    shrunk = np.setdiff1d(labels[grown], [0])
    labels[grown] = region
    for other in shrunk:  # what is cut off from its nucleus goes
        pixels = labels == other
        labels[pixels & ~ndimage.binary_propagation(pixels & taken, mask=pixels)] = 0
    canvas.write(box, labels)


def with_nucleus(nuclei: Labels, time: int, outline: Outline, region: int) -> Labels:
    block = np.where(outline.inside, region, nuclei.read(time, outline.box))
    earlier = nuclei.edits.get(time, Edits({}, {}))
    cells = earlier.cells | nuclei.cells_with(time, outline.box, block)
    return nuclei.with_edits(time, Edits(cells, {}))
