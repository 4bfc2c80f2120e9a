"""The superpixels and the weighted graph of a box of an image."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..contours.maps import Maps
from ..runtime.arrays import Array, Box
from ..runtime.compiled import kernel
from ..runtime.threads import in_threads
from ..solver.edges import Graph, count
from .borders import border_graph

CLEAR_BELOW = 0.2  # boundary values that are surely inside a region


class Sums(NamedTuple):
    """Over each node's pixels. Nodes are the last axis."""

    pixels: Array
    clear: Array  # the pixels that are clear of borders
    boundary: Array
    foreground: Array
    octaves: Array
    on_edge: Array  # the pixels on the image's edge
    colours: Array  # (channel, node), with no channels unless colour weighs the edges

    def grouped(self, labels: Array) -> Sums:
        def added(values: Array) -> Array:
            return np.bincount(labels, values, count(labels))

        *plain, colours = self
        by_channel = np.array([added(channel) for channel in colours]).reshape(-1, count(labels))
        return Sums._make([*map(added, plain), by_channel])

    def mean(self, total: Array) -> Array:
        """Of one of the sums."""
        return total / np.maximum(self.pixels, 1)


@dataclass(frozen=True)
class Patch:
    """A graph whose node 0 is the background."""

    graph: Graph
    sums: Sums
    seeds: Array  # the id of each node's seed, or 0

    def contracted(self, labels: Array) -> Patch:
        seeds = np.zeros(count(labels), self.seeds.dtype)
        is_seeded = self.seeds > 0
        seeds[labels[is_seeded]] = self.seeds[is_seeded]
        return Patch(self.graph.contracted(labels), self.sums.grouped(labels), seeds)


def with_colour_distance(graph: Graph, sums: Sums) -> Graph:
    """Weigh in the distance between the mean colours of each edge's nodes."""
    if len(sums.colours) == 0:
        return graph
    first, second = graph.edges.T
    colours = sums.mean(sums.colours)
    distance = np.sqrt(sum((channel[first] - channel[second]) ** 2 for channel in colours))
    # The root keeps faint differences from being lost beside glaring ones, and the geometric
    # mean with the boundary map beats either alone. Between single pixels the distance stands
    # by itself, as in the paper.
    combined = np.sqrt(graph.weights.clip(0) * np.sqrt(distance))
    are_pixels = (sums.pixels[first] <= 1) & (sums.pixels[second] <= 1)
    return replace(graph, weights=np.minimum(np.where(are_pixels, distance, combined), 1))


def means(nodes: Array, channels: Array) -> Array:
    """Of each channel over each node, as (channel, node)."""
    flat = nodes.ravel()
    pixels = np.maximum(np.bincount(flat), 1)
    return np.array([np.bincount(flat, channel.ravel()) for channel in channels]) / pixels


@kernel
def _tally(nodes: Array, boundary: Array, foreground: Array, n_nodes: int) -> Array:
    """The first four `Sums`, from flat arrays. Pixels that are outside count for nothing."""
    sums = np.zeros((4, n_nodes))
    start = 0
    while start < len(nodes):
        node = nodes[start]
        pixels = clear = 0
        height = presence = 0.0
        while start < len(nodes) and nodes[start] == node:  # a run, which is added at once
            if not np.isnan(boundary[start]):
                pixels += 1
                clear += boundary[start] < CLEAR_BELOW
                height += boundary[start]
                presence += foreground[start]
            start += 1
        sums[0, node] += pixels
        sums[1, node] += clear
        sums[2, node] += height
        sums[3, node] += presence
    return sums


def _on_edge(nodes: Array, box: Box, field: Box, n_nodes: int) -> Array:
    """How many of each node's pixels lie on the outermost planes, rows or columns of the field."""
    pixels = np.zeros(n_nodes)
    for axis, (part, limits) in enumerate(zip(box, field, strict=True)):
        for end in (limits.start, limits.stop - 1):
            if part.start <= end < part.stop and limits.stop - limits.start > 1:
                pixels += np.bincount(nodes.take(end - part.start, axis).ravel(), minlength=n_nodes)
    return pixels


def weigh(nodes: Array, maps: Maps, steps: Array, box: Box, field: Box) -> Patch:
    """The patch of ``nodes`` and ``maps``, which cover ``box`` of an image."""
    graph = border_graph(nodes, maps.boundary, steps)
    flat = nodes.ravel()
    boundary = maps.boundary.ravel()
    foreground = boundary if maps.foreground is None else maps.foreground.ravel()

    def tally(half: slice) -> Array:
        return _tally(flat[half], boundary[half], foreground[half], graph.n_nodes)

    halves = (slice(len(flat) // 2), slice(len(flat) // 2, None))
    pixels, clear, height, presence = np.add(*in_threads("Weighing the borders", tally, halves))
    if maps.foreground is None:
        presence = pixels
    octaves: Array = np.zeros(graph.n_nodes)
    if maps.octaves is not None:
        octaves = np.bincount(flat, maps.octaves.ravel())
    colours = np.zeros((0, graph.n_nodes))
    if maps.colours is not None:
        colours = means(nodes, maps.colours) * pixels
    on_edge = _on_edge(nodes, box, field, graph.n_nodes)
    sums = Sums(pixels, clear, height, presence, octaves, on_edge, colours)
    return Patch(with_colour_distance(graph, sums), sums, np.zeros(graph.n_nodes, np.int32))
