"""Join the graphs of tiles into one. Borders on a seam become edges like any other."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array, Box
from ..runtime.monitor import report
from ..solver.edges import Graph, Moments, components, merge_parallel
from .patch import Patch, Sums, with_colour_distance


class Face(NamedTuple):
    """The pixels on one side of a tile."""

    nodes: Array
    weights: Array  # of the step across the seam
    continues: Array  # whether the superpixel goes on beyond it, as this tile sees it


def faces(
    nodes: Array, outer_nodes: Array, boundary: Array, core: Box
) -> dict[tuple[int, int], Face]:
    """A tile's faces that have a neighbour, by axis and side (0 or -1).

    ``nodes`` covers the tile's core, and the other arrays the core with its margin.
    """
    found = {}
    for axis, part in enumerate(core):
        for side, last, beyond in ((0, part.start, part.start - 1), (-1, part.stop - 1, part.stop)):
            if 0 <= beyond < outer_nodes.shape[axis]:
                here, there = ((*core[:axis], index, *core[axis + 1 :]) for index in (last, beyond))
                weights = np.maximum(boundary[here], boundary[there])
                continues = outer_nodes[here] == outer_nodes[there]
                found[axis, side] = Face(
                    nodes.take(side, axis).ravel(), weights.ravel(), continues.ravel()
                )
    return found


def interior(graph: Graph, cut: Array, sides: Iterable[Face], ndim: int) -> Array:
    """Groups of nodes to contract: the regions, less the nodes on a seam.

    In a plane their neighbours stay free too. In a volume that would double the reduced graph.
    """
    frozen = np.zeros(graph.n_nodes, bool)
    for face in sides:
        frozen[face.nodes] = True
    frozen[0] = False
    if ndim == 2:
        frozen[graph.edges[frozen[graph.edges].any(1)]] = True
        frozen[0] = False
    return components(graph.n_nodes, graph.edges, ~cut & ~frozen[graph.edges].any(1))


def stitch(
    patches: Sequence[Patch], seams: Iterable[tuple[int, int, Face, Face, float]]
) -> tuple[Patch, list[Array]]:
    """One patch, and where each tile's nodes are in it.

    A seam is two tiles' numbers, their faces, and the area of one pixel's side there.
    """
    offsets = np.cumsum([0] + [patch.graph.n_nodes for patch in patches], dtype=np.int32)
    n = int(offsets[-1])
    by_field = zip(*(patch.sums for patch in patches), strict=True)
    sums = Sums._make(np.concatenate(parts, -1) for parts in by_field)
    seeds = np.concatenate([patch.seeds for patch in patches])
    graphs = [
        replace(p.graph, edges=p.graph.edges + at) for p, at in zip(patches, offsets, strict=False)
    ]
    same = [np.column_stack([np.zeros_like(offsets[:-1]), offsets[:-1]])]  # the backgrounds
    for first, second, high, low, area in seams:
        report("Joining the tiles", first, len(patches))
        real = ~np.isnan(high.weights) & (high.nodes + low.nodes > 0)
        ends = np.column_stack([high.nodes, low.nodes])[real]
        split = ends[:, 0].max(initial=0) + 1
        ends[:, 1] += split
        lengths, size = np.full(len(ends), area), int(ends.max(initial=0)) + 1
        across = merge_parallel(size, ends, high.weights[real], lengths)
        agreed = (
            merge_parallel(size, ends, (high.continues & low.continues)[real], lengths).weights
            > 0.5
        )
        across = replace(
            across,
            edges=across.edges + np.array([offsets[first], offsets[second] - split], np.int32),
        )
        same.append(across.edges[agreed])
        graphs.append(with_colour_distance(across.only(~agreed), sums))
    joined = Graph(
        n,
        np.concatenate([graph.edges for graph in graphs]),
        np.concatenate([graph.weights for graph in graphs]),
        np.concatenate([graph.lengths for graph in graphs]),
        reduce(Moments.plus, (graph.held_connect for graph in graphs)),
    )
    del graphs
    links = np.concatenate(same)
    whole = components(n, links, np.ones(len(links), bool))
    return Patch(joined, sums, seeds).contracted(whole), np.split(whole, offsets[1:-1])
