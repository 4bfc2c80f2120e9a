"""Learnt edge weights: a border is also judged by the size and the insides of its two sides."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..models.perceptron import Perceptron
from ..runtime.arrays import Array
from ..solver.edges import Graph, components
from .patch import Patch, Sums

# Superpixels are too small to say much. So they are first joined into cores, across all edges
# that are lighter than this. The cores only give features: the partition may still cut them.
CORE_BELOW = 0.25
LEARNT_SHARE = 0.5  # of the new weight. On the scored sets, that beat either weight alone.
OCTAVES = (-3, 2)  # the range of sizes that is told apart, from the typical one


class Typical(NamedTuple):
    """A typical region, which makes features the same at any scale, in a plane or a volume."""

    pixels: float
    outline: float  # in the units of the edges' lengths
    ndim: int
    is_tissue: bool

    def octaves_of(self, sums: Sums) -> Array:
        """log2 of each node's diameter over this one, or over that of the second look there."""
        ratio = np.maximum(sums.pixels, 1) / self.pixels
        return np.log2(ratio) / self.ndim - sums.mean(sums.octaves)


def find_cores(graph: Graph) -> Array:
    """The core of each node. The background is core 0, by itself."""
    is_light = (graph.weights < CORE_BELOW) & (graph.edges[:, 0] > 0)
    return components(graph.n_nodes, graph.edges, is_light)


def border_features(cores: Patch, typical: Typical) -> Array:
    """A row for each edge between cores: the border, its smaller side, and its larger side."""
    graph = cores.graph
    sums = cores.sums
    size = typical.octaves_of(sums)
    size[0] = np.inf
    outline = graph.node_sums(graph.lengths)
    strength = graph.node_sums(graph.lengths * graph.weights) / np.maximum(outline, 1e-9)
    of_nodes = np.column_stack(
        [
            size.clip(*OCTAVES),
            sums.mean(sums.boundary),
            sums.mean(sums.clear),
            sums.mean(sums.foreground),
            strength,
        ]
    ).astype(np.float32)
    of_nodes[0] = 0

    first, second = graph.edges.T
    first_is_smaller = size[first] <= size[second]
    smaller = np.where(first_is_smaller, first, second)
    larger = np.where(first_is_smaller, second, first)
    on_background = larger == 0
    length = np.log2(graph.lengths / typical.outline) / (typical.ndim - 1)
    length -= sums.mean(sums.octaves)[smaller]
    columns = [
        graph.weights,
        length,
        on_background,
        np.full(len(length), typical.is_tissue),
        graph.lengths / outline[smaller],
        graph.lengths / outline[larger] * ~on_background,
        of_nodes[smaller],
        of_nodes[larger],
    ]
    return np.column_stack([column.astype(np.float32) for column in columns])


def with_learnt_weights(patch: Patch, borders: Perceptron, typical: Typical) -> Patch:
    graph = patch.graph
    core_of = find_cores(graph)
    cores = patch.contracted(core_of)
    chances = borders(border_features(cores, typical))
    between = graph.is_cut(core_of)
    weights = graph.weights.copy()
    learnt = chances[cores.graph.find(core_of[graph.edges[between]])]
    weights[between] += LEARNT_SHARE * (learnt - weights[between])
    return replace(patch, graph=replace(graph, weights=weights))
