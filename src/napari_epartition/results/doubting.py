"""The closest decisions of a segmentation, gathered window by window."""

import math
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..corrections.correction import Spot, to_position
from ..corrections.doubts import Scene, find_doubts
from ..images import boxes
from ..runtime.arrays import Array, Box
from ..runtime.threads import in_threads
from ..store.canvas import Canvas
from .editing import evidence_of
from .segmentation import Segmentation

WINDOW = {2: (1, 1024, 1024), 3: (128, 256, 256)}
MARGIN = 3  # typical diameters around a window, so that it sees whole regions
BYTES_PER_PIXEL = 100


class Doubt(NamedTuple):
    """A pixel position on either side of a decision."""

    first: tuple[int, ...]
    second: tuple[int, ...]


class Window(NamedTuple):
    time: int
    box: Box


class _Found(NamedTuple):
    cost: float
    time: int
    regions: frozenset[int]
    spots: tuple[Spot, ...]


def all_windows(segmentation: Segmentation) -> list[Window]:
    grid = segmentation.plan.grid
    parts = boxes.grid(grid.shape, boxes.even_sides(grid.shape, WINDOW[grid.ndim]))
    return [Window(time, box) for time in range(len(segmentation.frames)) for box in parts]


def doubts(segmentation: Segmentation, n: int, windows: Iterable[Window]) -> list[Doubt]:
    """The ``n`` least certain decisions that no correction has made."""
    if n < 0:
        raise ValueError(f"n must be at least 0, not {n}")
    windows = list(windows)
    settled = _settled(segmentation, {window.time for window in windows})
    work = partial(_in_window, segmentation, n + len(settled))
    memory = BYTES_PER_PIXEL * math.prod(WINDOW[segmentation.plan.grid.ndim])
    found = [one for part in in_threads("Finding doubts", work, windows, memory) for one in part]
    chosen = []
    for one in sorted(found, key=lambda one: (one.cost, one.time, one.spots)):
        if (one.time, one.regions) not in settled:  # two windows may see one decision
            settled.add((one.time, one.regions))
            ends = (to_position(one.time, spot, segmentation.image) for spot in one.spots)
            chosen.append(Doubt(*ends))
    return chosen[:n]


def _settled(segmentation: Segmentation, times: set[int]) -> set[tuple[int, frozenset[int]]]:
    """The regions, alone or in pairs, that corrections have decided on."""
    made = [one for one in segmentation.corrections if one.time in times]
    canvases = {time: Canvas(segmentation.labels, time) for time in {one.time for one in made}}
    return {
        (one.time, frozenset(map(canvases[one.time].at, one.spots)))
        for one in made
        if one.is_about_borders or one.kind == "draw"
    }


def _in_window(segmentation: Segmentation, most: int, window: Window) -> list[_Found]:
    time, core = window
    frame = segmentation.frames[time].plan
    box = frame.frame.around(core, MARGIN * frame.plan.size)
    labels = np.ascontiguousarray(segmentation.labels.read(time, box))
    scene = Scene(
        labels=labels,
        superpixels=segmentation.store.superpixels.read(time, box),
        boundary=np.ascontiguousarray(segmentation.store.boundary.read(time, box), np.float32),
        steps=frame.frame.steps,
        seeds=evidence_of(segmentation, time).seeds_in(box),
        on_edge=_on_edge(labels, box, frame.frame.field),
        level=segmentation.reports[time].threshold,
        speck=frame.speck,
        typical=frame.typical.pixels,
    )
    costs, ends = find_doubts(scene)
    ids = labels[tuple(np.moveaxis(ends, -1, 0))]
    ends = ends + boxes.corner(box)
    first = ends[:, 0] - boxes.corner(core)
    own = np.flatnonzero(((first >= 0) & (first < boxes.shape_of(core))).all(1))[:most]
    rows = zip(costs[own].tolist(), ids[own].tolist(), ends[own].tolist(), strict=True)
    return [_Found(cost, time, frozenset(pair), tuple(map(tuple, at))) for cost, pair, at in rows]


def _on_edge(labels: Array, box: Box, field: Box) -> Array:
    """The ids on the outermost rows and columns. Every cell of a thin stack touches its ends."""
    ids = [np.zeros(1, labels.dtype)]
    for axis in (1, 2):
        for end in (field[axis].start, field[axis].stop - 1):
            if box[axis].start <= end < box[axis].stop:
                ids.append(labels.take(end - box[axis].start, axis).ravel())
    return np.unique(np.concatenate(ids))
