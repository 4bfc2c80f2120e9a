"""The graph of a label image: one edge for each pair of labels that touch."""

import numpy as np

from ..images import boxes
from ..runtime.arrays import Array, Box
from ..runtime.compiled import kernel
from ..runtime.threads import in_threads
from ..solver.edges import Graph, merge_parallel

RECENT = 2**14  # slots for the edges met lately; one that was evicted is merged afterwards
AREA = 0  # the columns of the sums
WEIGHTED = 1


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
    first_z, stop_z, first_y, stop_y, first_x, stop_x = box
    recent = np.full(RECENT, -1, np.int32)
    used = 0
    for z in range(first_z, stop_z):
        for y in range(first_y, stop_y):
            for axis, (dz, dy, dx) in enumerate(((1, 0, 0), (0, 1, 0), (0, 0, 1))):
                if z + dz == depth or y + dy == height:
                    continue
                here = nodes[z, y]
                there = nodes[z + dz, y + dy, dx:]
                for x in range(first_x, min(stop_x, width - dx)):
                    if here[x] == there[x]:
                        continue
                    near = boundary[z, y, x]
                    far = boundary[z + dz, y + dy, x + dx]
                    if np.isnan(near + far):
                        continue
                    u = min(here[x], there[x])
                    v = max(here[x], there[x])
                    slot = (u * 40503 + v) & (RECENT - 1)
                    record = recent[slot]
                    if record < 0 or ends[record, 0] != u or ends[record, 1] != v:
                        record = used
                        used += 1
                        recent[slot] = record
                        ends[record, 0] = u
                        ends[record, 1] = v
                        sums[record, AREA] = sums[record, WEIGHTED] = 0
                    sums[record, AREA] += areas[axis]
                    sums[record, WEIGHTED] += areas[axis] * max(near, far)
    return used


def face_areas(steps: Array) -> Array:
    """Of the faces across each axis."""
    return steps.prod() / steps


def border_graph(nodes: Array, boundary: Array, steps: Array, core: Box | None = None) -> Graph:
    """Edges with each border's length or area, and the mean of ``boundary`` along it.

    With ``core``, only the faces count that follow its pixels, so that tiles share none.
    """
    core = core or boxes.whole(nodes.shape)

    def gather(slab: Box) -> tuple[Array, Array]:
        most = 3 * nodes[slab].size  # only the pages that are written take up memory
        ends = np.empty((most, 2), np.int32)
        sums = np.empty((most, 2))
        box = np.array([(part.start, part.stop) for part in boxes.shifted(slab, core)]).ravel()
        used = _gather(nodes, boundary, face_areas(steps), box, ends, sums)
        return ends[:used].copy(), sums[:used].copy()

    parts = in_threads("Weighing the borders", gather, boxes.slabs(boxes.shape_of(core)))
    ends, sums = (np.concatenate(column) for column in zip(*parts, strict=True))
    areas = sums[:, AREA]
    return merge_parallel(int(nodes.max()) + 1, ends, sums[:, WEIGHTED] / areas, areas)
