"""The decisions that were closest: borders that nearly went, and splits that nearly came."""

from __future__ import annotations

import numpy as np

from ..graph.borders import border_graph
from ..graph.superpixels import pieces
from ..runtime.arrays import Array
from ..runtime.monitor import report
from ..solver import fast
from ..solver.alternation import relabel
from ..solver.edges import Graph, count
from .correction import Spot
from .editor import Editor

LOWER_LEVELS = (0.85, 0.7, 0.55, 0.4, 0.25)  # shares of the threshold at which splits are sought
# A cut that leaves a small region is more often wrong, and so is not splitting off a large part.
# Each doubling of a size shifts a doubt's score by this much, in units of weight.
PER_DOUBLING = 0.1


def find_doubts(
    editor: Editor, superpixels: Array, level: float, speck: float, typical: float, n: int
) -> list[tuple[float, Spot, Spot]]:
    """The ``n`` decisions that would cost least to reverse, each with a spot on either side.

    ``speck`` and ``typical`` are sizes in pixels: of the least region, and of a usual one.
    """
    report("Finding doubts")
    labels = editor.labels
    nodes = pieces(labels, superpixels)
    graph = border_graph(nodes, editor.boundary, editor.frame.steps)
    graph = graph.only(graph.edges[:, 0] > 0)
    flat, heights = nodes.ravel(), np.nan_to_num(editor.boundary, nan=1).ravel()
    lowest = np.full(graph.n_nodes, np.inf, np.float32)
    np.minimum.at(lowest, flat, heights)
    at_lowest = np.flatnonzero(heights == lowest[flat])
    ties = np.bincount(flat[at_lowest], minlength=graph.n_nodes)  # of which the middle one is taken
    centre = at_lowest[np.argsort(flat[at_lowest], kind="stable")][ties.cumsum() - 1 - ties // 2]
    region, sizes = labels.ravel()[centre], np.bincount(flat)
    region[0] = 0
    cut = graph.is_cut(region)

    seeded = np.isin(region, [] if editor.seeds is None else labels[editor.seeds > 0])
    between, inside = graph.only(cut & ~seeded[graph.edges].all(1)), graph.only(~cut)
    _, region = np.unique(region, return_inverse=True)
    pair = np.sort(region[between.edges], 1) @ [count(region), 1]
    region_size = np.bincount(region, sizes)[region] / typical
    sides = region_size[between.edges]
    prior = PER_DOUBLING * np.log2(sides.min(1) * np.sqrt(sides.sum(1)))
    found = [_borders(between, np.arange(len(pair)), pair, between.weights - level + prior, lowest)]
    splits = []
    for share in LOWER_LEVELS:
        parts = relabel(inside, fast.solve, None, share * level)
        part_size = np.bincount(parts, sizes)[parts] / typical
        smaller = np.minimum(part_size, region_size - part_size)[inside.edges]
        edge, side = np.nonzero(inside.is_cut(parts)[:, None] & (smaller >= speck / typical))
        margins = level - inside.weights[edge] - PER_DOUBLING * np.log2(smaller[edge, side])
        splits.append(_borders(inside, edge, parts[inside.edges[edge, side]], margins, lowest))
    costs, ends = (np.concatenate(column) for column in zip(*splits, strict=True))
    order = np.argsort(costs, kind="stable")
    best = order[np.unique(region[ends[order, 0]], return_index=True)[1]]
    found.append((costs[best], ends[best]))

    settled = {
        frozenset(int(labels[spot]) for spot in correction.spots)
        for correction in editor.corrections.values()
        if correction.kind in ("merge", "split")
    }
    costs, ends = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.argsort(costs, kind="stable")[: n + len(settled)]
    spots = np.stack(np.unravel_index(centre[ends[order]], labels.shape), -1).tolist()
    doubts = [
        (cost, tuple(p), tuple(q))
        for cost, (p, q) in zip(costs[order].tolist(), spots, strict=True)
    ]
    return [d for d in doubts if frozenset((int(labels[d[1]]), int(labels[d[2]]))) not in settled][
        :n
    ]


def _borders(
    graph: Graph, edge: Array, border: Array, margins: Array, lowest: Array
) -> tuple[Array, Array]:
    """For each border: the cost of reversing it, per length; and two nodes that face each other
    across it and lie well inside their sides.
    """
    lengths = graph.lengths[edge]
    depth = 1.01 - lowest[graph.edges[edge]].max(1).clip(0, 1)
    order = np.argsort(-lengths * depth**2, kind="stable")
    _, first, which = np.unique(border[order], return_index=True, return_inverse=True)
    cost, length = (np.bincount(which, x[order]) for x in (lengths * margins, lengths))
    return cost / length, graph.edges[edge[order[first]]]
