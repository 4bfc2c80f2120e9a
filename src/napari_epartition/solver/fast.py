"""The fast label step: a multicut by greedy contraction, improved by moves at every scale."""

from __future__ import annotations

import numpy as np

from ..runtime.arrays import Array
from ..runtime.progress import Progress, Steps
from . import moves
from .edges import components, count, regions
from .moves import Adjacency

STAGE = Progress("Partitioning the edges")
CONTRACTED_SHARE = 0.5
CYCLES = 3
SEARCH_EDGES = 20_000_000  # edges times rounds in a thorough search: a second or so
SEARCH_ROUNDS = (12, 1500)


def solve(
    n_nodes: int, edges: Array, costs: Array, start: Array | None = None, *, thorough: bool = False
) -> Steps[Array]:
    """Connected regions, numbered from 0, with a low total cost of the edges between them.

    The result is no worse than ``start``, if that is given.
    """
    # No optimal region spans two components of the attracting edges, and a component with no
    # repelling edge inside is one region. Only the other, contested, components need a search.
    labels = components(n_nodes, edges, costs > 0)
    side = labels[edges[:, 0]]
    inside = side == labels[edges[:, 1]]
    contested = np.zeros(n_nodes, bool)
    contested[side[inside & (costs < 0)]] = True
    nodes, chosen = contested[labels], inside & contested[side]
    n = int(np.count_nonzero(nodes))
    if n == 0:
        return labels
    part, part_costs = (
        (np.cumsum(nodes, dtype=np.int32) - 1)[edges.compress(chosen, axis=0)],
        costs[chosen],
    )
    graph = Adjacency(*moves.adjacency(n, part, part_costs))
    rng = np.random.default_rng(0)
    found = (yield from _contract_greedily(graph)) if start is None else regions(part, start[nodes])
    for _ in range(CYCLES):
        found = yield from _improve(graph, found, rng)
    if thorough:
        found = yield from _search(graph, part, part_costs, found, rng)
    labels[nodes] = n_nodes + found
    return regions(edges, labels)


def _compact(labels: Array) -> Array:
    used = np.zeros(len(labels), np.int32)
    used[labels] = 1
    return used.cumsum(dtype=np.int32)[labels] - 1


def _pair_up(graph: Adjacency, within: Array, order: Array, least: float = 0.0) -> Array:
    groups = np.arange(len(within), dtype=np.int32)
    moves.move_nodes(*graph, groups, within, order, least, True)
    return _compact(groups)


def _contract_greedily(graph: Adjacency) -> Steps[Array]:
    """Contract the most attracting edges, a share of them in each round, until none attracts."""
    labels = np.arange(len(graph.start) - 1, dtype=np.int32)
    while True:
        yield STAGE
        best = moves.strongest(graph.start, graph.cost)
        keen = np.flatnonzero(best)
        if len(keen) == 0:
            return labels
        order = keen[np.argsort(-best[keen].astype(np.float32), kind="stable")][
            : 1 + int(CONTRACTED_SHARE * len(keen))
        ]
        groups = _pair_up(graph, np.zeros(len(best), np.int32), order, best[order[-1]] / 2)
        if count(groups) == len(groups):
            return labels
        graph, labels = Adjacency(*moves.contract(*graph, groups, count(groups))), groups[labels]


def _improve(graph: Adjacency, labels: Array, rng: np.random.Generator) -> Steps[Array]:
    """Move single nodes, then ever larger groups from within the regions, then whole regions."""
    grouped = np.arange(len(labels), dtype=np.int32)
    labels = labels.copy()
    while True:
        yield STAGE
        n = len(labels)
        moves.move_nodes(*graph, labels, np.zeros(n, np.int32), np.arange(n), 0.0, False)
        groups = _pair_up(graph, labels, rng.permutation(n))
        n_groups = count(groups)
        if n_groups == n:
            return labels[grouped]
        coarse = np.empty(n_groups, np.int32)
        coarse[groups] = _compact(labels)
        graph = Adjacency(*moves.contract(*graph, groups, n_groups))
        labels, grouped = coarse, groups[grouped]


def _search(
    graph: Adjacency, edges: Array, costs: Array, labels: Array, rng: np.random.Generator
) -> Steps[Array]:
    """Shake the labels and improve them again, round after round, keeping what is no worse."""
    n = len(labels)
    first, second = edges.T.astype(np.intp)
    owner = np.repeat(np.arange(n), np.diff(graph.start))
    together = labels[first] == labels[second]
    for _ in range(int(np.clip(SEARCH_EDGES // len(edges), *SEARCH_ROUNDS))):
        shaken = labels.copy()
        nodes = np.flatnonzero(rng.random(n) < rng.uniform(0.05, 0.6))
        shaken[nodes] = labels[
            graph.neighbour[rng.integers(graph.start[nodes], graph.start[nodes + 1])]
        ]
        trial = yield from _improve(graph, shaken, rng)
        joined = trial[first] == trial[second]
        # The two labellings differ in independent zones, so each zone takes its better one.
        zones = components(n, edges, together | joined)
        changed = np.flatnonzero(together != joined)
        gains = np.bincount(
            zones[first[changed]], np.where(joined[changed], 1, -1) * costs[changed], n
        )
        together = np.where(gains[zones[first]] >= 0, joined, together)
        labels = components(n, edges, together)
    return labels
