"""Divide some pixels into regions that honour corrections and seeds, along the best borders."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.graph import MCP
from skimage.segmentation import watershed

from ..graph.borders import border_graph
from ..runtime.arrays import Array
from .correction import Spot

NECKS = 0.15  # where the image shows no border, a narrow place is the best guess
COMPACTNESS = 0.1  # and failing that, midway between the marks
CROSSING = 50  # the length of a detour that a path takes sooner than cross a border


def path(costs: Array, start: Array, goal: Array) -> Array | None:
    """The cheapest chain of pixels from one set of them to another. Negative costs are walls."""
    search = MCP(costs, fully_connected=False)
    totals, _ = search.find_costs(np.argwhere(start), np.argwhere(goal), find_all_ends=False)
    reached = np.where(goal, totals, np.inf)
    if not np.isfinite(reached.min()):
        return None
    return np.array(search.traceback(np.unravel_index(reached.argmin(), goal.shape)))


@dataclass
class _Marks:
    """Connected sets of pixels with a number each, and the pairs that must stay apart."""

    image: Array
    apart: set[frozenset[int]]

    def unite(self, keep: int, other: int) -> bool:
        if frozenset((keep, other)) in self.apart:
            return False
        self.image[self.image == other] = keep
        self.apart = {
            frozenset(keep if mark == other else mark for mark in pair) for pair in self.apart
        }
        return True

    def honouring(self, groups: Sequence[Sequence[Spot]], costs: Array) -> _Marks | None:
        """With each group joined by paths, and two groups apart; None if that cannot be."""
        marks = _Marks(self.image.copy(), set(self.apart))
        image = marks.image
        for group in groups:
            for spot in group[1:]:
                keep, other = int(image[group[0]]), int(image[spot])
                if keep != other:
                    start, goal = image == keep, image == other
                    route = path(np.where((image == 0) | start | goal, costs, -1), start, goal)
                    if route is None or not marks.unite(keep, other):
                        return None
                    image[tuple(route.T)] = keep
        if len(groups) == 2:
            pair = frozenset(int(image[group[0]]) for group in groups)
            if len(pair) == 1:
                return None
            marks.apart.add(pair)
        return marks


def divide(
    pool: Array,
    boundary: Array,
    steps: Array,
    seeds: Array,
    wishes: Iterable[Sequence[Sequence[Spot]]],
) -> Array:
    """Divide the connected ``pool`` into as few parts as the wishes allow, the first foremost.

    A wish is one group of spots that belong together, or two that also belong apart.
    """
    wishes = list(wishes)
    ids, image = np.unique(np.r_[0, (seeds * pool).ravel()], return_inverse=True)
    if len(ids) <= 2 and all(len(groups) == 1 for groups in wishes):
        return pool.astype(np.int32)
    sown = range(1, len(ids))
    marks = _Marks(
        image[1:].reshape(pool.shape), {frozenset((a, b)) for a in sown for b in sown if a < b}
    )
    spots = (spot for groups in wishes for group in groups for spot in group)
    for mark, spot in enumerate(spots, len(ids)):
        marks.image[spot] = marks.image[spot] or mark
    costs = np.where(pool, 1 + CROSSING * boundary, -1)
    for groups in wishes:
        marks = marks.honouring(groups, costs) or marks

    width = ndimage.distance_transform_edt(pool, steps) if not pool.all() else np.ones(pool.shape)
    relief = np.sqrt(boundary) - NECKS * width / width.max()
    marks.image = watershed(
        relief, marks.image, mask=pool, compactness=COMPACTNESS / max(pool.shape)
    )
    graph = border_graph(marks.image.astype(np.int32), boundary, steps)
    names = np.arange(graph.n_nodes)
    for edge in graph.edges[np.argsort(graph.weights, kind="stable")]:
        keep, other = names[edge].tolist()
        if keep and other and keep != other and marks.unite(keep, other):
            names[names == other] = keep
    return marks.image
