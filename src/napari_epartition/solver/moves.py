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
def adjacency(
    n: int, edges: Array, costs: Array, parts: Array, number: Array
) -> tuple[Array, Array, Array]:
    """Of the n nodes that have a ``number`` from 0, and the edges that lie inside ``parts``."""
    start = np.zeros(n + 2, np.int64)
    for edge in range(len(edges)):
        u, v = edges[edge, 0], edges[edge, 1]
        if number[u] >= 0 and parts[u] == parts[v]:
            start[number[u] + 2] += 1
            start[number[v] + 2] += 1
    for node in range(n):
        start[node + 2] += start[node + 1]
    neighbour, cost = np.empty(start[-1], np.int32), np.empty(start[-1], np.float64)
    for edge in range(len(edges)):
        if number[edges[edge, 0]] >= 0 and parts[edges[edge, 0]] == parts[edges[edge, 1]]:
            for side in range(2):
                slot = number[edges[edge, side]] + 1
                neighbour[start[slot]], cost[start[slot]] = (
                    number[edges[edge, 1 - side]],
                    costs[edge],
                )
                start[slot] += 1
    return start[:-1], neighbour, cost


@kernel
def renumbered(labels: Array, limit: int) -> Array:
    """From 0 with no gaps, in the order of first use."""
    names, out, used = np.zeros(limit, np.int32), np.empty(len(labels), np.int32), 0
    for node in range(len(labels)):
        if names[labels[node]] == 0:
            used += 1
            names[labels[node]] = used
        out[node] = names[labels[node]] - 1
    return out


@kernel
def settled_groups(
    start: Array, neighbour: Array, cost: Array, labels: Array, cores: Array
) -> Array:
    """One group of each core's nodes whose edges are all satisfied, and the rest one by one."""
    groups = np.empty(len(labels), np.int32)
    for node in range(len(labels)):
        groups[node] = len(labels) + cores[node]
        for k in range(start[node], start[node + 1]):
            if (labels[neighbour[k]] == labels[node]) != (cost[k] > 0):
                groups[node] = node
    return groups


@kernel
def contract(
    start: Array, neighbour: Array, cost: Array, groups: Array, n_groups: int
) -> tuple[Array, Array, Array]:
    """The adjacency of groups of nodes, with the costs between two groups summed."""
    head, following = np.zeros(n_groups, np.int32), np.empty(len(groups), np.int32)
    for node in range(len(groups) - 1, -1, -1):
        following[node], head[groups[node]] = head[groups[node]], node + 1
    new_start, slot = np.zeros(n_groups + 1, np.int64), np.zeros(n_groups, np.int64)
    # Edges inside a group are summed in a spare last place, which keeps the loop free of branches.
    spare = len(cost) + 1
    new_neighbour, new_cost = np.empty(spare, np.int32), np.zeros(spare, np.float64)
    used = 0
    for group in range(n_groups):
        node, first, slot[group] = head[group] - 1, used, spare
        while node >= 0:
            for k in range(start[node], start[node + 1]):
                other = groups[np.uint32(neighbour[np.uint64(k)])]
                place = slot[np.uint32(other)]
                is_new = place <= first
                used += is_new
                place += is_new * (used - place)
                slot[np.uint32(other)], new_neighbour[np.uint64(place - 1)] = place, other
                new_cost[np.uint64(place - 1)] += cost[np.uint64(k)]
            node = following[node] - 1
        new_start[group + 1], slot[group] = used, 0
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
        # Unsigned indices spare numba its test for negative ones, and selections spare branches.
        scale, span = 0.0, range(np.uint64(start[node]), np.uint64(start[node + 1]))
        for k in span:
            other = np.uint32(neighbour[k])
            seen = cost[k] * (within[other] == within[node])
            pull[np.uint32(labels[other])] += seen
            scale += abs(seen)
        staying, best, target = pull[own], least, -1
        for k in span:
            near = np.uint32(labels[np.uint32(neighbour[k])])
            offer, pull[near] = pull[near], 0.0
            target += (offer > best) * (near - target)
            best = max(best, offer)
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
                beside = neighbour[k]
                if not queued[beside] and (labels[beside] != target) == (cost[k] > 0):
                    queue[(front + waiting) % n], queued[beside] = beside, 1
                    waiting += 1


@kernel
def strongest(start: Array, cost: Array) -> Array:
    """Each node's greatest attraction, or 0."""
    best = np.zeros(len(start) - 1, np.float64)
    for node in range(len(best)):
        most = 0.0
        for k in range(np.uint64(start[node]), np.uint64(start[node + 1])):
            most = max(most, cost[k])
        best[node] = most
    return best
