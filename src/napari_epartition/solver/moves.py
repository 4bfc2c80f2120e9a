"""The kernels of the fast label step, on adjacency lists. A positive cost attracts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array
from ..runtime.compiled import kernel

GAIN = 1e-12  # of a node's summed absolute costs: a smaller gain may be rounding, and could cycle


class Adjacency(NamedTuple):
    """Node v's neighbours and costs are at ``start[v]:start[v + 1]``."""

    start: Array
    neighbour: Array
    cost: Array


@kernel
def adjacency(n_nodes: int, edges: Array, costs: Array) -> tuple[Array, Array, Array]:
    start = np.zeros(n_nodes + 2, np.int64)
    for edge in range(len(edges)):
        start[edges[edge, 0] + 2] += 1
        start[edges[edge, 1] + 2] += 1
    for node in range(n_nodes):
        start[node + 2] += start[node + 1]
    neighbour, cost = np.empty(2 * len(edges), np.int32), np.empty(2 * len(edges), np.float64)
    for edge in range(len(edges)):
        for side in range(2):
            slot = edges[edge, side] + 1
            neighbour[start[slot]], cost[start[slot]] = edges[edge, 1 - side], costs[edge]
            start[slot] += 1
    return start[:-1], neighbour, cost


@kernel
def contract(
    start: Array, neighbour: Array, cost: Array, groups: Array, n_groups: int
) -> tuple[Array, Array, Array]:
    """The adjacency of groups of nodes, with the costs between two groups summed."""
    head, following = np.zeros(n_groups, np.int32), np.empty(len(groups), np.int32)
    for node in range(len(groups) - 1, -1, -1):
        following[node], head[groups[node]] = head[groups[node]], node + 1
    new_start, slot = np.zeros(n_groups + 1, np.int64), np.zeros(n_groups, np.int64)
    new_neighbour, new_cost = np.empty(len(cost), np.int32), np.empty(len(cost), np.float64)
    used = 0
    for group in range(n_groups):
        node = head[group] - 1
        while node >= 0:
            for k in range(start[node], start[node + 1]):
                other = groups[neighbour[k]]
                if other == group:
                    continue
                if slot[other] > new_start[group]:
                    new_cost[slot[other] - 1] += cost[k]
                else:
                    new_neighbour[used], new_cost[used] = other, cost[k]
                    used += 1
                    slot[other] = used
            node = following[node] - 1
        new_start[group + 1] = used
    return new_start, new_neighbour[:used], new_cost[:used]


@kernel
def move_nodes(
    start: Array,
    neighbour: Array,
    cost: Array,
    labels: Array,
    within: Array,
    order: Array,
    least: float,
    once: bool,
) -> None:
    """Move nodes, in ``order``, to the neighbouring or new label that attracts them most.

    Nodes see only neighbours with the same ``within``. Labels lie below the number of nodes.
    With ``once``, only nodes that are still alone move, and only for an attraction above
    ``least``: that is one round of greedy contraction. Otherwise the neighbours of a moved node
    are visited again, until no move gains.
    """
    n = len(labels)
    size, unused, n_unused = np.zeros(n, np.int32), np.empty(n, np.int32), 0
    queue, queued, waiting = np.empty(n, np.int32), np.zeros(n, np.int32), len(order)
    for node in range(n):
        size[labels[node]] += 1
    for label in range(n):
        if size[label] == 0:
            unused[n_unused] = label
            n_unused += 1
    for k in range(waiting):
        queue[k], queued[order[k]] = order[k], 1
    pull, front = np.zeros(n, np.float64), 0
    while waiting:
        node = queue[front]
        front, waiting, queued[node] = front + 1 if front + 1 < n else 0, waiting - 1, 0
        own = labels[node]
        if once and size[own] > 1:
            continue
        scale = 0.0
        for k in range(start[node], start[node + 1]):
            if within[neighbour[k]] == within[node]:
                pull[labels[neighbour[k]]] += cost[k]
                scale += abs(cost[k])
        staying, best, target = pull[own], least, -1
        for k in range(start[node], start[node + 1]):
            label = labels[neighbour[k]]
            if pull[label] > best:
                best, target = pull[label], label
            pull[label] = 0.0
        if best <= staying + GAIN * scale or (once and target < 0):
            continue
        if target < 0:
            n_unused -= 1
            target = unused[n_unused]
        labels[node] = target
        size[target] += 1
        size[own] -= 1
        if size[own] == 0:
            unused[n_unused] = own
            n_unused += 1
        if not once:
            for k in range(start[node], start[node + 1]):
                other = neighbour[k]
                if not queued[other] and (labels[other] != target) == (cost[k] > 0):
                    queue[(front + waiting) % n], queued[other] = other, 1
                    waiting += 1


@kernel
def strongest(start: Array, cost: Array) -> Array:
    """Each node's greatest attraction, or 0."""
    best = np.zeros(len(start) - 1, np.float64)
    for node in range(len(best)):
        for k in range(start[node], start[node + 1]):
            if cost[k] > best[node]:
                best[node] = cost[k]
    return best
