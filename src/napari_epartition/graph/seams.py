"""Join the graphs of blocks into one. Borders on a seam become edges like any other."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array, Box
from ..runtime.monitor import report
from ..solver.edges import Graph, Moments, components, merge_parallel
from .patch import Patch, Sums, with_colour_distance

STAGE = "Joining the tiles"
FIRST = 0  # the ends of an axis
LAST = -1


class Side(NamedTuple):
    axis: int
    end: int


class Face(NamedTuple):
    """The pixels on one side of a block."""

    nodes: Array
    weights: Array  # of the step across the seam
    continues: Array  # whether the superpixel goes on beyond it, as this block sees it


class Seam(NamedTuple):
    """Where two blocks meet."""

    before: int  # the number of the block
    after: int
    face_before: Face
    face_after: Face
    area: float  # of one pixel's side


def faces(nodes: Array, outer_nodes: Array, boundary: Array, core: Box) -> dict[Side, Face]:
    """A block's faces that have a neighbour.

    ``nodes`` covers the block's core, and the other arrays the core with its margin.
    """
    found = {}
    for axis, part in enumerate(core):
        for end, edge, beyond in (
            (FIRST, part.start, part.start - 1),
            (LAST, part.stop - 1, part.stop),
        ):
            if 0 <= beyond < outer_nodes.shape[axis]:
                here = (*core[:axis], edge, *core[axis + 1 :])
                there = (*core[:axis], beyond, *core[axis + 1 :])
                found[Side(axis, end)] = Face(
                    nodes=nodes.take(end, axis).ravel(),
                    weights=np.maximum(boundary[here], boundary[there]).ravel(),
                    continues=(outer_nodes[here] == outer_nodes[there]).ravel(),
                )
    return found


def interior(graph: Graph, cut: Array, sides: Iterable[Face], seeds: Array, ndim: int) -> Array:
    """Groups of nodes to contract: the regions, less the nodes that must stay free.

    Those are the nodes on a seam, and in a plane their neighbours: in a volume these would double
    the reduced graph. A region that seeds may yet divide stays free as a whole.
    """
    is_free = np.zeros(graph.n_nodes, bool)
    for face in sides:
        is_free[face.nodes] = True
    is_free[0] = False
    if ndim == 2:
        is_free[graph.edges[is_free[graph.edges].any(1)]] = True
        is_free[0] = False
    if seeds.any():
        region = components(graph.n_nodes, graph.edges, ~cut)
        seed_count = np.bincount(region, seeds > 0)
        is_on_seam = np.bincount(region, is_free) > 0
        may_be_divided = (seed_count > 1) | ((seed_count > 0) & is_on_seam)
        is_free |= may_be_divided[region]
    return components(graph.n_nodes, graph.edges, ~cut & ~is_free[graph.edges].any(1))


def stitch(patches: Sequence[Patch], seams: Iterable[Seam]) -> tuple[Patch, list[Array]]:
    """One patch, and where each block's nodes are in it."""
    offsets = np.cumsum([0] + [patch.graph.n_nodes for patch in patches], dtype=np.int32)
    n_nodes = int(offsets[-1])
    by_field = zip(*(patch.sums for patch in patches), strict=True)
    sums = Sums._make(np.concatenate(parts, -1) for parts in by_field)
    seeds = np.concatenate([patch.seeds for patch in patches])
    graphs = [
        replace(patch.graph, edges=patch.graph.edges + offset)
        for patch, offset in zip(patches, offsets, strict=False)
    ]
    backgrounds = offsets[:-1]
    same_node = [np.column_stack([np.zeros_like(backgrounds), backgrounds])]
    for seam in seams:
        report(STAGE, seam.before, len(patches))
        across, continues = _across(seam, offsets)
        first_seed, second_seed = seeds[across.edges].T
        is_one_node = (first_seed == second_seed) & (continues | (first_seed > 0))
        same_node.append(across.edges[is_one_node])
        graphs.append(with_colour_distance(across.only(~is_one_node), sums))
    joined = _concatenated(graphs, n_nodes)
    del graphs
    links = np.concatenate(same_node)
    whole = components(n_nodes, links, np.ones(len(links), bool))
    return Patch(joined, sums, seeds).contracted(whole), np.split(whole, offsets[1:-1])


def _across(seam: Seam, offsets: Array) -> tuple[Graph, Array]:
    """The edges over a seam, and for each whether both blocks see its nodes as one superpixel."""
    before = seam.face_before
    after = seam.face_after
    counted = ~np.isnan(before.weights) & (before.nodes + after.nodes > 0)
    ends = np.column_stack([before.nodes, after.nodes])[counted]
    shift = ends[:, 0].max(initial=0) + 1  # so that the two blocks' numbers differ
    ends[:, 1] += shift
    n_nodes = int(ends.max(initial=0)) + 1
    lengths = np.full(len(ends), seam.area)
    across = merge_parallel(n_nodes, ends, before.weights[counted], lengths)
    agreement = merge_parallel(
        n_nodes, ends, (before.continues & after.continues)[counted], lengths
    )
    to_whole = np.array([offsets[seam.before], offsets[seam.after] - shift], np.int32)
    return replace(across, edges=across.edges + to_whole), agreement.weights > 0.5


def _concatenated(graphs: list[Graph], n_nodes: int) -> Graph:
    return Graph(
        n_nodes,
        np.concatenate([graph.edges for graph in graphs]),
        np.concatenate([graph.weights for graph in graphs]),
        np.concatenate([graph.lengths for graph in graphs]),
        reduce(Moments.plus, (graph.held_connect for graph in graphs)),
    )
