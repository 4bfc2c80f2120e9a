"""Divide some pixels into regions that honour corrections and seeds, along the best borders."""

import itertools
from collections.abc import Sequence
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


type Wish = Sequence[Sequence[Spot]]  # one group that belongs together, or two that part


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

    def honouring(self, wish: Wish, costs: Array) -> _Marks | None:
        """With each group joined by paths, and two groups apart; None if that cannot be."""
        marks = _Marks(self.image.copy(), set(self.apart))
        for first, *others in wish:
            if not all(marks._connect(first, other, costs) for other in others):
                return None
        if len(wish) == 2:
            pair = frozenset(int(marks.image[group[0]]) for group in wish)
            if len(pair) == 1:
                return None
            marks.apart.add(pair)
        return marks

    def _connect(self, first: Spot, second: Spot, costs: Array) -> bool:
        keep = int(self.image[first])
        other = int(self.image[second])
        if keep == other:
            return True
        start = self.image == keep
        goal = self.image == other
        is_passable = (self.image == 0) | start | goal
        route = path(np.where(is_passable, costs, -1), start, goal)
        if route is None or not self.unite(keep, other):
            return False
        self.image[tuple(route.T)] = keep
        return True

    def spread(self, pool: Array, boundary: Array, steps: Array) -> None:
        """Until they fill the pool."""
        width = np.ones(pool.shape) if pool.all() else ndimage.distance_transform_edt(pool, steps)
        relief = np.sqrt(boundary) - NECKS * width / width.max()
        compactness = COMPACTNESS / max(pool.shape)
        self.image = watershed(relief, self.image, mask=pool, compactness=compactness)

    def unite_where_allowed(self, boundary: Array, steps: Array) -> None:
        """Across the weakest borders first."""
        graph = border_graph(self.image.astype(np.int32), boundary, steps)
        names = np.arange(graph.n_nodes)
        for edge in graph.edges[np.argsort(graph.weights, kind="stable")]:
            keep, other = names[edge].tolist()
            if keep and other and keep != other and self.unite(keep, other):
                names[names == other] = keep


def _first_marks(seeds: Array, wishes: Sequence[Wish]) -> _Marks:
    """One for each seed, all of which must stay apart, and one for each other spot."""
    ids = np.union1d(seeds, [0])
    image = np.searchsorted(ids, seeds)
    spots = (spot for wish in wishes for group in wish for spot in group)
    for mark, spot in enumerate(spots, len(ids)):
        if not image[spot]:
            image[spot] = mark
    return _Marks(image, set(map(frozenset, itertools.combinations(range(1, len(ids)), 2))))


def divide(
    pool: Array, boundary: Array, steps: Array, seeds: Array, wishes: Sequence[Wish]
) -> Array:
    """Divide the connected ``pool`` into as few parts as the wishes allow, the first foremost."""
    marks = _first_marks(np.where(pool, seeds, 0), wishes)
    if not marks.apart and all(len(wish) == 1 for wish in wishes):
        return pool.astype(np.int32)
    costs = np.where(pool, 1 + CROSSING * boundary, -1)
    for wish in wishes:
        marks = marks.honouring(wish, costs) or marks
    marks.spread(pool, boundary, steps)
    marks.unite_where_allowed(boundary, steps)
    return marks.image
