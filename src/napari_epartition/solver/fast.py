"""The fast label step: a multicut by greedy contraction, improved by moves at every scale."""

from __future__ import annotations

from functools import reduce

import numpy as np

from ..runtime.arrays import Array
from ..runtime.progress import Progress, Steps
from . import moves
from .edges import components, count, regions
from .moves import Adjacency

STAGE = Progress("Partitioning the edges")
CONTRACTED_SHARE = 0.5  # of the nodes in a round; fewer is slower and gave no better cuts
# The larger the regions, the more ways they have to part, and the finer the groups that must be
# free to move. This is the number of such groups over the nodes, per node of a typical region.
FINENESS = 0.003
SHY, BOLD = 4.0, 0.5  # factors on the repelling costs, for cuts that close and that open contours
SEARCH_EDGES = 30_000_000  # edges times rounds in a thorough search: a second or so
SEARCH_ROUNDS = (10, 7000)
FRESH_START = 350  # rounds


def solve(
    n_nodes: int, edges: Array, costs: Array, start: Array | None = None, *, thorough: bool = False
) -> Steps[Array]:
    """Connected regions, numbered from 0, with a low total cost of the edges between them.

    The result is no worse than ``start``, if that is given.
    """
    nodes, labels = _contested(n_nodes, edges, costs)
    n = int(np.count_nonzero(nodes))
    if n == 0:
        return labels
    graph = Adjacency(
        *moves.adjacency(n, edges, costs, labels, np.cumsum(nodes, dtype=np.int32) * nodes - 1)
    )
    rng = np.random.default_rng(0)
    if start is None:
        found, cores = yield from _contract_greedily(graph)
    else:
        found = cores = _compact(regions(edges, start.astype(np.int64) * n_nodes + labels)[nodes])
    found = yield from _polish(graph, found, cores, rng)
    labels[nodes] = n_nodes + ((yield from _search(graph, found, rng)) if thorough else found)
    return regions(edges, labels)


def _contested(n_nodes: int, edges: Array, costs: Array) -> tuple[Array, Array]:
    """The nodes that need a search, and the components of the attracting edges.

    No optimal region spans two components, and one with no repelling edge inside is a region.
    """
    labels = components(n_nodes, edges, costs > 0)
    first, second = labels.take(edges.compress(costs < 0, axis=0)).T
    contested = np.zeros(n_nodes, bool)
    contested[first[first == second]] = True
    return contested.take(labels), labels


def _compact(labels: Array) -> Array:
    return moves.renumbered(labels, int(labels.max()) + 1)


def _pair_up(graph: Adjacency, within: Array, order: Array, least: float = 0.0) -> Array:
    groups = np.arange(len(within), dtype=np.int32)
    moves.move_nodes(*graph, groups, within, order, least, True)
    return _compact(groups)


def _contract_greedily(graph: Adjacency) -> Steps[tuple[Array, Array]]:
    """Contract the most attracting edges, a share of them in each round, until none attracts.

    Gives the regions, and the cores that they were made from part of the way.
    """
    rounds = [np.arange(len(graph.start) - 1, dtype=np.int32)]
    while True:
        yield STAGE
        best = moves.strongest(graph.start, graph.cost)
        keen = np.flatnonzero(best)
        if len(keen) == 0:
            break
        # The leading 16 bits of a float order it well enough, and sort in linear time.
        keys = ((best[keen] / best.max()).astype(np.float32).view(np.uint32) >> 14).astype(
            np.uint16
        )
        order = keen[np.argsort(~keys, kind="stable")[: 1 + int(CONTRACTED_SHARE * len(keen))]]
        groups = _pair_up(graph, np.zeros(len(best), np.int32), order, 0.99 * best[order[-1]])
        if count(groups) == len(groups):
            break
        graph = Adjacency(*moves.contract(*graph, groups, count(groups)))
        rounds.append(groups)
    labels = reduce(lambda coarse, fine: coarse.take(fine), reversed(rounds))
    wanted = FINENESS * np.square(np.bincount(labels), dtype=float).sum()
    early = [rounds[0], *(groups for groups in rounds[1:] if count(groups) > wanted)]
    return labels, reduce(lambda coarse, fine: coarse.take(fine), reversed(early))


def _coarsened(graph: Adjacency, labels: Array, groups: Array) -> tuple[Adjacency, Array]:
    """The graph and the labels of groups that each lie in one region."""
    coarse = np.empty(count(groups), np.int32)
    coarse[groups] = _compact(labels)
    return Adjacency(*moves.contract(*graph, groups, len(coarse))), coarse


def _is_cut(graph: Adjacency, labels: Array) -> Array:
    return labels.repeat(np.diff(graph.start)) != labels.take(graph.neighbour)


def _improve(graph: Adjacency, labels: Array, rng: np.random.Generator) -> Steps[Array]:
    """Move single nodes, then ever larger groups from within the regions, then whole regions."""
    grouped, labels = np.arange(len(labels), dtype=np.int32), labels.copy()
    while True:
        yield STAGE
        n = len(labels)
        moves.move_nodes(*graph, labels, np.zeros(n, np.int32), np.arange(n), 0.0, False)
        groups = _pair_up(graph, labels, rng.permutation(n))
        if count(groups) == n:
            return labels.take(grouped)
        (graph, labels), grouped = _coarsened(graph, labels, groups), groups.take(grouped)


def _fuse(graph: Adjacency, labels: Array, shaken: Array, rng: np.random.Generator) -> Steps[Array]:
    """Improve shaken labels, and take the best of them and the old ones, piece by piece."""
    trial = yield from _improve(graph, shaken, rng)
    pieces = np.unique(labels * np.int64(len(labels)) + trial, return_inverse=True)[1].astype(
        np.int32
    )
    small, labels = _coarsened(graph, labels, pieces)
    other = np.empty_like(labels)
    other[pieces] = _compact(trial)
    better = min(other, labels, key=lambda labels: (small.cost * _is_cut(small, labels)).sum())
    return (yield from _improve(small, better, rng)).take(pieces)


def _polish(
    graph: Adjacency, labels: Array, cores: Array, rng: np.random.Generator
) -> Steps[Array]:
    """Improve the labels around the edges that they do not satisfy, also under bent costs."""
    groups = _compact(moves.settled_groups(*graph, labels, cores))
    graph, labels = _coarsened(graph, labels, groups)
    for factor, start in ((SHY, np.arange(len(labels), dtype=np.int32)), (BOLD, None)):
        bent = graph._replace(cost=np.where(graph.cost < 0, factor * graph.cost, graph.cost))
        shaken = yield from _improve(bent, labels if start is None else start, rng)
        labels = yield from _fuse(graph, labels, shaken, rng)
    return labels.take(groups)


def _search(graph: Adjacency, labels: Array, rng: np.random.Generator) -> Steps[Array]:
    """Shake the labels at random and improve them again, round after round."""
    n, best = len(labels), labels
    for turn in range(1, int(np.clip(2 * SEARCH_EDGES // len(graph.cost), *SEARCH_ROUNDS))):
        if turn % FRESH_START == 0:
            best = yield from _fuse(graph, best, labels, rng)
            labels = np.arange(n, dtype=np.int32)
        shaken = labels.copy()
        nodes = np.flatnonzero(rng.random(n) < rng.uniform(0.05, 1))
        if turn % 2:  # to a neighbour's region
            shaken[nodes] = labels[
                graph.neighbour[rng.integers(graph.start[nodes], graph.start[nodes + 1])]
            ]
        else:  # to regions of their own
            shaken[nodes] = n + nodes
        labels = yield from _fuse(graph, labels, _compact(shaken), rng)
    return (yield from _fuse(graph, best, labels, rng))
