"""The graph of a label image: one edge for each pair of labels that touch."""

from __future__ import annotations

import numpy as np

from ..images import boxes
from ..runtime.arrays import Array, Box
from ..runtime.compiled import kernel
from ..runtime.progress import Steps
from ..runtime.threads import in_threads
from ..solver.edges import Graph, merge_parallel

RECENT = 2**14  # slots for the edges met lately; one that was evicted is merged afterwards


@kernel
def _gather(
    nodes: Array, boundary: Array, areas: Array, box: Array, ends: Array, sums: Array
) -> int:
    """Sum area and area * weight over the faces between pixels of two nodes, from a box
    onwards along each axis.

    A face's weight is the higher boundary value of its two pixels. Faces where either is NaN
    are left out. Returns the number of records written to ``ends`` and ``sums``.
    """
    depth, height, width = nodes.shape
    recent, used = np.zeros(RECENT, np.int32), 0
    rows = box[1, 1] - box[1, 0]
    for row in range((box[0, 1] - box[0, 0]) * rows):
        z, y = box[0, 0] + row // rows, box[1, 0] + row % rows
        for axis in range(3):
            z2, y2, dx = z + (axis == 0), y + (axis == 1), int(axis == 2)
            if z2 == depth or y2 == height:
                continue
            here, there = nodes[z, y], nodes[z2, y2, dx:]
            for x in range(box[2, 0], min(box[2, 1], width - dx)):
                if here[x] == there[x]:
                    continue
                a, b = boundary[z, y, x], boundary[z2, y2, x + dx]
                if np.isnan(a + b):
                    continue
                u, v = min(here[x], there[x]), max(here[x], there[x])
                slot = (u * 40503 + v) & (RECENT - 1)
                record = recent[slot] - 1
                if record < 0 or ends[record, 0] != u or ends[record, 1] != v:
                    record, recent[slot] = used, used + 1
                    ends[record, 0], ends[record, 1], sums[record, 0], sums[record, 1] = u, v, 0, 0
                    used += 1
                sums[record, 0] += areas[axis]
                sums[record, 1] += areas[axis] * max(a, b)
    return used


def face_areas(steps: Array) -> Array:
    """Of the faces across each axis."""
    return steps.prod() / steps


def border_graph(
    nodes: Array, boundary: Array, steps: Array, core: Box | None = None
) -> Steps[Graph]:
    """Edges with each border's length or area, and the mean of ``boundary`` along it.

    With ``core``, only the faces count that follow its pixels, so that tiles share none.
    """
    core = core or boxes.whole(nodes.shape)

    def gather(slab: Box) -> tuple[Array, Array]:
        most = 3 * nodes[slab].size  # only the pages that are written take up memory
        ends, sums = np.empty((most, 2), np.int32), np.empty((most, 2))
        box = np.array([(part.start, part.stop) for part in boxes.shifted(slab, core)])
        used = _gather(nodes, boundary, face_areas(steps), box, ends, sums)
        return ends[:used].copy(), sums[:used].copy()

    parts = yield from in_threads("Weighing the borders", gather, boxes.slabs(boxes.shape_of(core)))
    ends, sums = (np.concatenate(column) for column in zip(*parts, strict=True))
    return merge_parallel(int(nodes.max()) + 1, ends, sums[:, 1] / sums[:, 0], sums[:, 0])
