"""The kernels of the fast label step, on adjacency lists. A positive cost attracts.

In the inner loops, unsigned indices spare numba its test for negative ones, and multiplying by a
condition spares a branch that the processor cannot predict.
"""

from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array
from ..runtime.compiled import kernel

GAIN = 1e-12  # of a node's summed absolute costs: a smaller gain may be rounding, and could cycle
NONE = -1


class Adjacency(NamedTuple):
    """Node v's neighbours and costs are at ``start[v]:start[v + 1]``."""

    start: Array
    neighbour: Array
    cost: Array


@kernel
def adjacency(
    n_nodes: int, edges: Array, costs: Array, parts: Array, number: Array
) -> tuple[Array, Array, Array]:
    """Of the nodes that have a ``number`` from 0, and the edges that lie inside ``parts``."""
    start = np.zeros(n_nodes + 1, np.int64)
    for edge in range(len(edges)):
        u = edges[edge, 0]
        v = edges[edge, 1]
        if number[u] >= 0 and parts[u] == parts[v]:
            start[number[u] + 1] += 1
            start[number[v] + 1] += 1
    for node in range(n_nodes):
        start[node + 1] += start[node]

    neighbour = np.empty(start[-1], np.int32)
    cost = np.empty(start[-1], np.float64)
    next_slot = start.copy()
    for edge in range(len(edges)):
        u = edges[edge, 0]
        v = edges[edge, 1]
        if number[u] >= 0 and parts[u] == parts[v]:
            for node, other in ((number[u], number[v]), (number[v], number[u])):
                neighbour[next_slot[node]] = other
                cost[next_slot[node]] = costs[edge]
                next_slot[node] += 1
    return start, neighbour, cost


@kernel
def renumbered(labels: Array, limit: int) -> Array:
    """From 0 with no gaps, in the order of first use. The labels lie below ``limit``."""
    new_label = np.full(limit, NONE, np.int32)
    result = np.empty(len(labels), np.int32)
    used = 0
    for node in range(len(labels)):
        if new_label[labels[node]] == NONE:
            new_label[labels[node]] = used
            used += 1
        result[node] = new_label[labels[node]]
    return result


@kernel
def settled_groups(
    start: Array, neighbour: Array, cost: Array, labels: Array, cores: Array
) -> Array:
    """One group of each core's nodes whose edges are all satisfied, and the rest one by one."""
    groups = np.empty(len(labels), np.int32)
    for node in range(len(labels)):
        groups[node] = len(labels) + cores[node]
        for k in range(start[node], start[node + 1]):
            is_joined = labels[neighbour[k]] == labels[node]
            if is_joined != (cost[k] > 0):
                groups[node] = node
    return groups


@kernel
def contract(
    start: Array, neighbour: Array, cost: Array, groups: Array, n_groups: int
) -> tuple[Array, Array, Array]:
    """The adjacency of groups of nodes, with the costs between two groups summed."""
    first_member = np.full(n_groups, NONE, np.int32)
    next_member = np.empty(len(groups), np.int32)
    for node in range(len(groups) - 1, -1, -1):
        next_member[node] = first_member[groups[node]]
        first_member[groups[node]] = node

    # Edges inside a group are summed in a spare last slot, which keeps the loop free of branches.
    spare = len(cost)
    new_start = np.zeros(n_groups + 1, np.int64)
    new_neighbour = np.empty(spare + 1, np.int32)
    new_cost = np.zeros(spare + 1, np.float64)
    latest_slot = np.full(n_groups, NONE, np.int64)  # of an edge to each group
    used = 0
    for group in range(n_groups):
        first_slot = used
        latest_slot[group] = spare
        node = first_member[group]
        while node != NONE:
            for k in range(start[node], start[node + 1]):
                other = groups[np.uint32(neighbour[np.uint64(k)])]
                slot = latest_slot[np.uint32(other)]
                is_new = slot < first_slot
                slot += is_new * (used - slot)
                used += is_new
                latest_slot[np.uint32(other)] = slot
                new_neighbour[np.uint64(slot)] = other
                new_cost[np.uint64(slot)] += cost[np.uint64(k)]
            node = next_member[node]
        new_start[group + 1] = used
        latest_slot[group] = NONE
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
    n_nodes = len(labels)
    size = np.zeros(n_nodes, np.int32)
    for node in range(n_nodes):
        size[labels[node]] += 1
    unused = np.empty(n_nodes, np.int32)  # a stack of labels
    n_unused = 0
    for label in range(n_nodes):
        if size[label] == 0:
            unused[n_unused] = label
            n_unused += 1
    queue = np.empty(n_nodes, np.int32)  # a ring of nodes
    is_queued = np.zeros(n_nodes, np.bool_)
    front = 0
    waiting = len(order)
    for k in range(waiting):
        queue[k] = order[k]
        is_queued[order[k]] = True

    pull = np.zeros(n_nodes, np.float64)  # of each label on the present node
    while waiting:
        node = queue[front]
        front = front + 1 if front + 1 < n_nodes else 0
        waiting -= 1
        is_queued[node] = False
        own = labels[node]
        if once and size[own] > 1:
            continue

        slots = range(np.uint64(start[node]), np.uint64(start[node + 1]))
        scale = 0.0
        for k in slots:
            other = np.uint32(neighbour[k])
            seen = cost[k] * (within[other] == within[node])
            pull[np.uint32(labels[other])] += seen
            scale += abs(seen)
        staying = pull[own]
        best = least
        target = NONE
        for k in slots:
            nearby = np.uint32(labels[np.uint32(neighbour[k])])
            target += (pull[nearby] > best) * (nearby - target)
            best = max(best, pull[nearby])
            pull[nearby] = 0.0
        if best <= staying + GAIN * scale or (once and target == NONE):
            continue

        if target == NONE:
            n_unused -= 1
            target = unused[n_unused]
        labels[node] = target
        size[target] += 1
        size[own] -= 1
        if size[own] == 0:
            unused[n_unused] = own
            n_unused += 1
        if once:
            continue
        for k in range(start[node], start[node + 1]):
            beside = neighbour[k]
            is_unsatisfied = (labels[beside] != target) == (cost[k] > 0)
            if is_unsatisfied and not is_queued[beside]:
                queue[(front + waiting) % n_nodes] = beside
                is_queued[beside] = True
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
