"""The fast label step: a multicut by greedy contraction, improved by moves at every scale."""

import numpy as np

from ..runtime.arrays import Array
from ..runtime.monitor import report
from . import moves
from .edges import components, count, regions
from .moves import Adjacency

STAGE = "Partitioning the edges"
CONTRACTED_SHARE = 0.5  # of the nodes in a round; fewer is slower and gave no better cuts
# The larger the regions, the more ways they have to part, and the finer the groups that must be
# free to move. This is the number of such groups over the nodes, per node of a typical region.
FINENESS = 0.003
# Factors on the repelling costs, for a proposal that closes doubtful contours and one that opens.
MORE_REPULSION = 4.0
LESS_REPULSION = 0.5
SEARCH_EDGES = 30_000_000  # edges times rounds in a thorough search: a second or so
SEARCH_ROUNDS = (10, 7000)
FRESH_START = 350  # rounds


def solve(
    n_nodes: int, edges: Array, costs: Array, start: Array | None = None, *, thorough: bool = False
) -> Array:
    """Connected regions, numbered from 0, with a low total cost of the edges between them.

    The result is no worse than ``start``, if that is given.
    """
    is_contested, labels = _contested(n_nodes, edges, costs)
    n_contested = int(np.count_nonzero(is_contested))
    if n_contested == 0:
        return labels
    numbers = np.where(is_contested, np.cumsum(is_contested, dtype=np.int32) - 1, moves.NONE)
    graph = Adjacency(*moves.adjacency(n_contested, edges, costs, labels, numbers))
    rng = np.random.default_rng(0)
    if start is None:
        found, cores = _contract_greedily(graph)
    else:
        pieces = regions(edges, start.astype(np.int64) * n_nodes + labels)
        found = cores = _compact(pieces[is_contested])
    found = _polish(graph, found, cores, rng)
    if thorough:
        found = _search(graph, found, rng)
    labels[is_contested] = n_nodes + found
    return regions(edges, labels)


def _contested(n_nodes: int, edges: Array, costs: Array) -> tuple[Array, Array]:
    """Which nodes need a search, and the components of the attracting edges.

    No optimal region spans two components, and one with no repelling edge inside is a region.
    """
    labels = components(n_nodes, edges, costs > 0)
    first, second = labels.take(edges.compress(costs < 0, axis=0)).T
    has_conflict = np.zeros(n_nodes, bool)
    has_conflict[first[first == second]] = True
    return has_conflict.take(labels), labels


def _singletons(n_nodes: int) -> Array:
    return np.arange(n_nodes, dtype=np.int32)


def _compact(labels: Array) -> Array:
    return moves.renumbered(labels, int(labels.max()) + 1)


def _pair_up(graph: Adjacency, within: Array, order: Array, least: float = 0.0) -> Array:
    groups = _singletons(len(within))
    moves.move_nodes(*graph, groups, within, order, least, True)
    return _compact(groups)


def _most_attracted(attraction: Array) -> Array:
    """A share of the nodes that have any attraction, the most attracted first."""
    attracted = np.flatnonzero(attraction)
    relative = (attraction[attracted] / attraction.max()).astype(np.float32)
    # The leading 16 bits of a float order it well enough, and sort in linear time.
    keys = (relative.view(np.uint32) >> 14).astype(np.uint16)
    order = np.argsort(~keys, kind="stable")
    return attracted[order[: 1 + int(CONTRACTED_SHARE * len(attracted))]]


def _composed(rounds: list[Array]) -> Array:
    """The groups of the first round's nodes after the last round."""
    labels = rounds[-1]
    for groups in reversed(rounds[:-1]):
        labels = labels.take(groups)
    return labels


def _contract_greedily(graph: Adjacency) -> tuple[Array, Array]:
    """Contract the most attracting edges, a share of them in each round, until none attracts.

    Gives the regions, and the cores that they were made from part of the way.
    """
    rounds = [_singletons(len(graph.start) - 1)]
    while True:
        report(STAGE)
        attraction = moves.strongest(graph.start, graph.cost)
        if not attraction.any():
            break
        order = _most_attracted(attraction)
        everywhere = np.zeros(len(attraction), np.int32)
        groups = _pair_up(graph, everywhere, order, 0.99 * attraction[order[-1]])
        if count(groups) == len(groups):
            break
        graph = Adjacency(*moves.contract(*graph, groups, count(groups)))
        rounds.append(groups)
    labels = _composed(rounds)
    fewest_cores = FINENESS * np.square(np.bincount(labels), dtype=float).sum()
    early = [groups for groups in rounds[1:] if count(groups) > fewest_cores]
    return labels, _composed([rounds[0], *early])


def _of_groups(labels: Array, groups: Array) -> Array:
    """The labels of groups that each lie in one region."""
    coarse = np.empty(count(groups), np.int32)
    coarse[groups] = _compact(labels)
    return coarse


def _coarsened(graph: Adjacency, labels: Array, groups: Array) -> tuple[Adjacency, Array]:
    coarse = _of_groups(labels, groups)
    return Adjacency(*moves.contract(*graph, groups, len(coarse))), coarse


def _cut_cost(graph: Adjacency, labels: Array) -> float:
    is_cut = labels.repeat(np.diff(graph.start)) != labels.take(graph.neighbour)
    return float((graph.cost * is_cut).sum())


def _improve(graph: Adjacency, labels: Array, rng: np.random.Generator) -> Array:
    """Move single nodes, then ever larger groups from within the regions, then whole regions."""
    group_of_node = _singletons(len(labels))
    labels = labels.copy()
    while True:
        report(STAGE)
        n_nodes = len(labels)
        everywhere = np.zeros(n_nodes, np.int32)
        moves.move_nodes(*graph, labels, everywhere, np.arange(n_nodes), 0.0, False)
        groups = _pair_up(graph, labels, rng.permutation(n_nodes))
        if count(groups) == n_nodes:
            return labels.take(group_of_node)
        graph, labels = _coarsened(graph, labels, groups)
        group_of_node = groups.take(group_of_node)


def _fuse(graph: Adjacency, labels: Array, shaken: Array, rng: np.random.Generator) -> Array:
    """Improve shaken labels, and take the best of them and the old ones, piece by piece."""
    trial = _improve(graph, shaken, rng)
    _, pieces = np.unique(labels * np.int64(len(labels)) + trial, return_inverse=True)
    pieces = pieces.astype(np.int32)
    small, old = _coarsened(graph, labels, pieces)
    new = _of_groups(trial, pieces)
    better = new if _cut_cost(small, new) <= _cut_cost(small, old) else old
    improved = _improve(small, better, rng)
    return improved.take(pieces)


def _with_repulsion(graph: Adjacency, factor: float) -> Adjacency:
    return graph._replace(cost=np.where(graph.cost < 0, factor * graph.cost, graph.cost))


def _polish(graph: Adjacency, labels: Array, cores: Array, rng: np.random.Generator) -> Array:
    """Improve the labels around the edges that they do not satisfy, also under bent costs."""
    groups = _compact(moves.settled_groups(*graph, labels, cores))
    graph, labels = _coarsened(graph, labels, groups)
    apart = _singletons(len(labels))
    more_cuts = _improve(_with_repulsion(graph, MORE_REPULSION), apart, rng)
    labels = _fuse(graph, labels, more_cuts, rng)
    fewer_cuts = _improve(_with_repulsion(graph, LESS_REPULSION), labels, rng)
    labels = _fuse(graph, labels, fewer_cuts, rng)
    return labels.take(groups)


def _search(graph: Adjacency, labels: Array, rng: np.random.Generator) -> Array:
    """Shake the labels at random and improve them again, round after round."""
    n_nodes = len(labels)
    best = labels
    rounds = int(np.clip(2 * SEARCH_EDGES // len(graph.cost), *SEARCH_ROUNDS))
    for turn in range(1, rounds):
        if turn % FRESH_START == 0:
            best = _fuse(graph, best, labels, rng)
            labels = _singletons(n_nodes)
        shaken = labels.copy()
        nodes = np.flatnonzero(rng.random(n_nodes) < rng.uniform(0.05, 1))
        if turn % 2:  # to a neighbour's region
            slots = rng.integers(graph.start[nodes], graph.start[nodes + 1])
            shaken[nodes] = labels[graph.neighbour[slots]]
        else:  # to regions of their own
            shaken[nodes] = n_nodes + nodes
        labels = _fuse(graph, labels, _compact(shaken), rng)
    return _fuse(graph, best, labels, rng)
