"""From labels that were painted on, to the corrections that say the same."""

import numpy as np

from ..images import boxes
from ..runtime.arrays import Array, Box
from ..store.canvas import Canvas
from ..store.labels import Labels
from ..store.stack import Stack
from .correction import Drawing, Spot


def differences(known: Labels, shown: Stack) -> dict[int, Box]:
    """For each frame that differs, the box in which it does."""
    found = {}
    for time in range(shown.frame_count):
        parts = []
        for slab in shown.chunks:
            differs = known.read(time, slab) != shown.read(time, slab)
            if differs.any():
                parts.append(boxes.shifted(boxes.around(differs), slab))
        if parts:
            found[time] = boxes.union(parts)
    return found


def drawings(known: Labels, shown: Stack) -> list[Drawing]:
    """Each region that was painted, as it now is; and what was erased."""
    found = []
    for time, changed in differences(known, shown).items():
        canvas = Canvas(known, time)
        differs = canvas.read(changed) != shown.read(time, changed)
        for label in np.unique(shown.read(time, changed)[differs]).tolist():
            found.append(_drawing(canvas, shown, label, changed))
    return found


def _drawing(canvas: Canvas, shown: Stack, label: int, changed: Box) -> Drawing:
    box = boxes.union([changed, canvas.extent(label) or changed])
    before = canvas.read(box)
    pixels = shown.read(canvas.time, box) == label
    if label == 0:
        pixels &= before != 0
    cut_into = np.setdiff1d(before[pixels], [0, label]).tolist()
    spared = (_spot_left_of(region, canvas, shown) for region in cut_into)
    kind = "draw" if label else "erase"
    return Drawing.of(kind, canvas.time, box, pixels, label, list(filter(None, spared)))


def _spot_left_of(region: int, canvas: Canvas, shown: Stack) -> Spot | None:
    box = canvas.extent(region) or ()
    left: Array = np.argwhere(
        (shown.read(canvas.time, box) == region) & (canvas.read(box) == region)
    )
    return tuple((left[len(left) // 2] + boxes.corner(box)).tolist()) if len(left) else None
