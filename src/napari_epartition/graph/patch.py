"""The superpixels and the weighted graph of a box of an image."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..contours.maps import Maps
from ..runtime.arrays import Array, Box
from ..runtime.progress import Steps
from ..solver.edges import Graph, count
from .borders import border_graph, tally

CLEAR_BELOW = 0.2  # boundary values that are surely inside a region
PIXELS, CLEAR, FOREGROUND, ON_EDGE, SEED, COLOURS = range(6)


@dataclass(frozen=True)
class Patch:
    """A graph whose node 0 is the background, and sums over each node's pixels.

    The rows of ``sums`` count all PIXELS, those CLEAR of borders, those in
    the FOREGROUND and those ON_EDGE of the
    image; SEED is the id of the node's seed, or 0; from COLOURS on they sum the colours, if any.
    """

    graph: Graph
    sums: Array

    def contracted(self, labels: Array) -> Patch:
        sums = np.array([np.bincount(labels, row, count(labels)) for row in self.sums])
        sums[SEED] = 0
        sums[SEED, labels[self.sums[SEED] > 0]] = self.sums[SEED][self.sums[SEED] > 0]
        return Patch(self.graph.contracted(labels), sums)

    def with_colour_distance(self) -> Patch:
        """Weigh in the distance between the mean colours of each edge's nodes."""
        if len(self.sums) == COLOURS:
            return self
        graph, pixels = self.graph, np.maximum(self.sums[PIXELS], 1)
        first, second = graph.edges.T
        distance = np.sqrt(
            sum((means[first] - means[second]) ** 2 for means in self.sums[COLOURS:] / pixels)
        )
        # The root keeps faint differences from being lost beside glaring ones, and the geometric
        # mean with the boundary map beats either alone. Between single pixels the distance stands
        # by itself, as in the paper.
        lone = pixels[first] + pixels[second] == 2
        weights = np.where(lone, distance, np.sqrt(graph.weights.clip(0) * np.sqrt(distance)))
        return replace(self, graph=replace(graph, weights=np.minimum(weights, 1)))


def means(nodes: Array, channels: Array) -> Array:
    """Of each channel over each node, as (channel, node)."""
    flat = nodes.ravel()
    return np.array([np.bincount(flat, c.ravel()) for c in channels]) / np.maximum(
        np.bincount(flat), 1
    )


def weigh(nodes: Array, maps: Maps, steps: Array, box: Box, shape: tuple[int, ...]) -> Steps[Patch]:
    """The patch of ``nodes`` and ``maps``, which cover ``box`` of an image of that shape."""
    graph = yield from border_graph(nodes, maps.boundary, steps)
    flat = nodes.ravel()
    sums = np.zeros((COLOURS + (0 if maps.colours is None else len(maps.colours)), graph.n_nodes))
    foreground = np.ones(flat.size, bool) if maps.foreground is None else maps.foreground.ravel()
    sums[: FOREGROUND + 1] = tally(
        flat, maps.boundary.ravel(), CLEAR_BELOW, foreground, graph.n_nodes
    )
    for axis, (part, side) in enumerate(zip(box, shape, strict=True)):
        for end, at_edge in ((0, part.start == 0), (-1, part.stop == side)):
            if at_edge and side > 1:
                sums[ON_EDGE] += np.bincount(nodes.take(end, axis).ravel(), minlength=graph.n_nodes)
    if maps.colours is not None:
        sums[COLOURS:] = means(nodes, maps.colours) * sums[PIXELS]
    return Patch(graph, sums).with_colour_distance()
