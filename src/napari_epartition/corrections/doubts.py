"""The decisions that were closest: borders that nearly went, and splits that nearly came."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..graph.borders import border_graph
from ..graph.superpixels import pieces
from ..runtime.arrays import Array
from ..solver import fast
from ..solver.alternation import relabel
from ..solver.edges import Graph, count

LOWER_LEVELS = (0.85, 0.7, 0.55, 0.4, 0.25)  # shares of the threshold at which splits are sought
# A cut that leaves a small region is more often wrong, and so is not splitting off a large part.
# Each doubling of a size shifts a doubt's cost by this much, in units of weight.
PER_DOUBLING = 0.1
SLIVER = 0.1  # of the typical pixels: a smaller side hardly changes a count or a measurement
LAST = 10.0  # added to the cost of a doubt about a sliver, or about a region at the image's edge


class Scene(NamedTuple):
    """A box of a frame."""

    labels: Array
    superpixels: Array
    boundary: Array
    steps: Array
    seeds: Array
    on_edge: Array  # the ids of the regions that the image's edge cuts off
    level: float  # the weight at which cutting an edge costs nothing
    speck: float  # the pixels of the least region
    typical: float  # and of a usual one


class Doubts(NamedTuple):
    costs: Array  # of reversing each decision
    ends: Array  # (doubt, side): a node on either side; or in the end (doubt, side, axis), a spot

    def only(self, chosen: Array) -> Doubts:
        return Doubts(self.costs[chosen], self.ends[chosen])

    def in_order(self) -> Doubts:
        return self.only(np.argsort(self.costs, kind="stable"))


def _joined(parts: list[Doubts]) -> Doubts:
    return Doubts(*map(np.concatenate, zip(*parts, strict=True)))


def find_doubts(scene: Scene) -> Doubts:
    """Each with a spot on either side, those that would cost least to reverse first."""
    pieces_of_regions = _Pieces(scene, pieces(scene.labels, scene.superpixels))
    doubts = _joined([pieces_of_regions.borders(), pieces_of_regions.splits()])
    is_cut_off = np.isin(pieces_of_regions.ids[doubts.ends], scene.on_edge).any(1)
    doubts = Doubts(doubts.costs + LAST * is_cut_off, doubts.ends).in_order()
    spots = np.unravel_index(pieces_of_regions.centres[doubts.ends], scene.labels.shape)
    return Doubts(doubts.costs, np.stack(spots, -1))


@dataclass(frozen=True)
class _Pieces:
    """The superpixels, divided wherever the labels change."""

    scene: Scene
    nodes: Array

    @cached_property
    def graph(self) -> Graph:
        graph = border_graph(self.nodes, self.scene.boundary, self.scene.steps)
        return graph.only(graph.edges[:, 0] > 0)

    @cached_property
    def heights(self) -> Array:
        return np.nan_to_num(self.scene.boundary, nan=1).ravel()

    @cached_property
    def lowest(self) -> Array:
        lowest = np.full(self.graph.n_nodes, np.inf, np.float32)
        np.minimum.at(lowest, self.nodes.ravel(), self.heights)
        return lowest

    @cached_property
    def centres(self) -> Array:
        """The flat index of each node's lowest pixel; of several, the middle one."""
        flat = self.nodes.ravel()
        candidates = np.flatnonzero(self.heights == self.lowest[flat])
        by_node = candidates[np.argsort(flat[candidates], kind="stable")]
        ties = np.bincount(flat[candidates], minlength=self.graph.n_nodes)
        return by_node[ties.cumsum() - 1 - ties // 2]

    @cached_property
    def ids(self) -> Array:
        ids = self.scene.labels.ravel()[self.centres]
        ids[0] = 0
        return ids

    @cached_property
    def regions(self) -> Array:
        """Like the ids, but with no gaps."""
        return np.unique(self.ids, return_inverse=True)[1]

    @cached_property
    def pixels(self) -> Array:
        return np.bincount(self.nodes.ravel())

    def sizes(self, groups: Array) -> Array:
        """For each node, the size of its group over the typical one."""
        return np.bincount(groups, self.pixels)[groups] / self.scene.typical

    def borders(self) -> Doubts:
        """One for each pair of regions that touch, unless both hold a seed."""
        is_seeded = np.isin(self.ids, self.scene.labels[self.scene.seeds > 0])
        is_open = self.graph.is_cut(self.ids) & ~is_seeded[self.graph.edges].all(1)
        graph = self.graph.only(is_open)
        first, second = np.sort(self.regions[graph.edges], 1).T
        sides = self.sizes(self.regions)[graph.edges]
        prior = PER_DOUBLING * np.log2(sides.min(1) * np.sqrt(sides.sum(1)))
        margins = graph.weights - self.scene.level + prior + LAST * (sides.min(1) < SLIVER)
        every_edge = np.arange(len(margins))
        return self._by_border(graph, every_edge, first * count(self.regions) + second, margins)

    def splits(self) -> Doubts:
        """The best one of each region that a lower threshold would divide."""
        graph = self.graph.only(~self.graph.is_cut(self.ids))
        found = _joined([self._splits_at(graph, share) for share in LOWER_LEVELS]).in_order()
        _, best = np.unique(self.regions[found.ends[:, 0]], return_index=True)
        return found.only(best)

    def _splits_at(self, graph: Graph, share: float) -> Doubts:
        scene = self.scene
        parts = relabel(graph, fast.solve, None, share * scene.level)
        part_size = self.sizes(parts)
        smaller = np.minimum(part_size, self.sizes(self.regions) - part_size)[graph.edges]
        is_large_enough = smaller >= scene.speck / scene.typical
        edge, side = np.nonzero(graph.is_cut(parts)[:, None] & is_large_enough)
        size = smaller[edge, side]
        margins = scene.level - graph.weights[edge] - PER_DOUBLING * np.log2(size)
        margins += LAST * (size < SLIVER)
        return self._by_border(graph, edge, parts[graph.edges[edge, side]], margins)

    def _by_border(self, graph: Graph, edge: Array, border: Array, margins: Array) -> Doubts:
        """For each border: the cost of reversing it, per length; and two nodes that face each other
        across it and lie well inside their sides.
        """
        lengths = graph.lengths[edge]
        depth = 1.01 - self.lowest[graph.edges[edge]].max(1).clip(0, 1)
        order = np.argsort(-lengths * depth**2, kind="stable")
        _, best, which = np.unique(border[order], return_index=True, return_inverse=True)
        cost = np.bincount(which, (lengths * margins)[order])
        length = np.bincount(which, lengths[order])
        return Doubts(cost / length, graph.edges[edge[order[best]]])
