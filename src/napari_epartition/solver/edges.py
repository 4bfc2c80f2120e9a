"""Graphs as lists of edges."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..runtime.arrays import Array
from ..runtime.compiled import kernel


class Moments(NamedTuple):
    """Of a set of edges: the sums of length, of length * weight and of length * weight**2."""

    length: float = 0.0
    first: float = 0.0
    second: float = 0.0

    @classmethod
    def of(cls, weights: Array, lengths: Array) -> Moments:
        weighted = weights * lengths
        return cls(float(lengths.sum()), float(weighted.sum()), float((weighted * weights).sum()))

    @classmethod
    def at(cls, weight: float, length: float) -> Moments:
        return cls(length, length * weight, length * weight**2)

    def plus(self, other: Moments) -> Moments:
        return Moments(*(a + b for a, b in zip(self, other, strict=True)))

    @property
    def mean(self) -> float:
        return self.first / self.length

    @property
    def scatter(self) -> float:
        """The sum of length * (weight - mean)**2."""
        return max(self.second - self.first * self.mean, 0.0) if self.length else 0.0


@dataclass(frozen=True)
class Graph:
    """Weighted edges, each pair of nodes at most once.

    ``held_connect`` and ``held_cut`` sum up edges whose class is already settled. They are not
    listed, but count in the means and the energy.
    """

    n_nodes: int
    edges: Array  # (m, 2) int32
    weights: Array
    lengths: Array
    held_connect: Moments = Moments()  # noqa: RUF009  (immutable)
    held_cut: Moments = Moments()  # noqa: RUF009

    def is_cut(self, labels: Array) -> Array:
        return labels[self.edges[:, 0]] != labels[self.edges[:, 1]]

    def moments(self, chosen: Any = True) -> Moments:
        return Moments.of(self.weights, self.lengths * chosen)

    def node_sums(self, values: Array) -> Array:
        """For each node, the sum of a value of its edges."""
        return np.bincount(self.edges.ravel(), values.repeat(2), self.n_nodes)

    def find(self, pairs: Array) -> Array:
        """The numbers of the edges between pairs of nodes, in a graph from `merge_parallel`."""

        def keys(ends: Array) -> Array:
            first, second = ends.T.astype(np.int64)
            return np.minimum(first, second) * self.n_nodes + np.maximum(first, second)

        return np.searchsorted(keys(self.edges), keys(pairs))

    def only(self, chosen: Array) -> Graph:
        edges = self.edges.compress(chosen, axis=0)
        return replace(
            self, edges=edges, weights=self.weights[chosen], lengths=self.lengths[chosen]
        )

    def contracted(self, labels: Array) -> Graph:
        """The graph of the labels. The edges inside them are held in the connect class."""
        cut = self.is_cut(labels)
        between = self.only(cut)
        merged = merge_parallel(
            count(labels), labels[between.edges], between.weights, between.lengths
        )
        # Averaging parallel edges hides the scatter among them, which is still part of the energy.
        hidden = between.moments().second - merged.moments().second
        inside = self.held_connect.plus(self.moments(~cut)).plus(Moments(second=hidden))
        return replace(merged, held_connect=inside, held_cut=self.held_cut)


def count(labels: Array) -> int:
    """The number of labels, where they go from 0 with no gaps."""
    return int(labels.max(initial=-1)) + 1


def merge_parallel(n_nodes: int, edges: Array, weights: Array, lengths: Array) -> Graph:
    """Make one edge of those between the same nodes: lengths add, and weights average."""
    first = np.minimum(*edges.T).astype(np.int32, copy=False)
    second = np.maximum(*edges.T).astype(np.int32, copy=False)
    order = np.arange(len(edges), dtype=np.int32)
    order = _ordered_by(first, _ordered_by(second, order, n_nodes), n_nodes)
    weights = np.ascontiguousarray(weights, float)
    lengths = np.ascontiguousarray(lengths, float)
    pairs, weights, lengths = _merged(first, second, weights, lengths, order)
    return Graph(n_nodes, pairs.copy(), weights.copy(), lengths.copy())  # without the spare room


@kernel
def _ordered_by(nodes: Array, order: Array, n_nodes: int) -> Array:
    """A stable counting sort of some edges, by one of their ends."""
    place = np.zeros(n_nodes + 1, np.int32)
    for node in nodes:
        place[node + 1] += 1
    for node in range(n_nodes):
        place[node + 1] += place[node]
    ordered = np.empty_like(order)
    for edge in order:
        ordered[place[nodes[edge]]] = edge
        place[nodes[edge]] += 1
    return ordered


@kernel
def _merged(
    first: Array, second: Array, weights: Array, lengths: Array, order: Array
) -> tuple[Array, Array, Array]:
    """The edges, weights and lengths. Parallel edges follow each other in ``order``."""
    pairs = np.empty((len(order), 2), np.int32)  # only the pages that are written take up memory
    weighted = np.empty(len(order))
    total = np.empty(len(order))
    last = -1
    for edge in order:
        if last < 0 or first[edge] != pairs[last, 0] or second[edge] != pairs[last, 1]:
            last += 1
            pairs[last, 0] = first[edge]
            pairs[last, 1] = second[edge]
            weighted[last] = total[last] = 0
        weighted[last] += lengths[edge] * weights[edge]
        total[last] += lengths[edge]
    for pair in range(last + 1):
        weighted[pair] /= total[pair]
    return pairs[: last + 1], weighted[: last + 1], total[: last + 1]


@kernel
def components(n_nodes: int, edges: Array, linked: Array) -> Array:
    """Connected components under the linked edges, numbered in the order of their first nodes."""
    parent = np.empty(n_nodes, np.int32)
    for node in range(n_nodes):
        parent[node] = node
    for edge in range(len(edges)):
        if linked[edge]:
            u = edges[edge, 0]
            v = edges[edge, 1]
            while parent[u] != parent[v]:  # Rem's union, which keeps each parent below its child
                if parent[u] < parent[v]:
                    u, v = v, u
                above = parent[u]
                parent[u] = parent[v]
                u = above
    found = 0
    for node in range(n_nodes):
        if parent[node] == node:
            parent[node] = found
            found += 1
        else:
            parent[node] = parent[parent[node]]
    return parent


def regions(edges: Array, labels: Array) -> Array:
    """The connected components of equal labels."""
    return components(len(labels), edges, labels[edges[:, 0]] == labels[edges[:, 1]])
