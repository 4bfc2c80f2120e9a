"""Seeds: no region holds two, and none is cut through."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from ..runtime.arrays import Array
from ..solver.edges import Graph
from .superpixels import pieces

STEEPNESS = 12  # a clear border is then a thousand times as long a way as a region's inside
COMPACTNESS = 0.01  # per pixel: seeds in one flat superpixel share it evenly


def plant(nodes: Array, seeds: Array, boundary: Array) -> tuple[Array, Array]:
    """Superpixels in which each seed lies whole in a node of its own, and each node's seed id."""
    from scipy.ndimage import find_objects
    from skimage.segmentation import watershed

    sown = seeds > 0
    if not sown.any():
        return nodes, np.zeros(nodes.max() + 1, np.int32)
    ids, rank = np.unique(seeds[sown], return_inverse=True)
    n = int(nodes.max()) + 1
    overlap = sparse.csr_array((1e-3 + (nodes[sown] > 0), (rank, nodes[sown])), (len(ids), n))
    home = np.ravel(overlap.argmax(1))  # the superpixel that holds most of each seed
    guests = np.bincount(home, minlength=n) * (np.arange(n) > 0)
    markers = np.zeros(nodes.shape, np.int32)
    markers[sown] = n + rank
    renamed = np.arange(n, dtype=np.int32)
    renamed[home[guests[home] == 1]] = n + np.flatnonzero(guests[home] == 1)
    planted = renamed[nodes]
    if (guests > 1).any():
        extents = find_objects(nodes)
        for shared in np.flatnonzero(guests > 1):
            box = extents[shared - 1]
            inside = nodes[box] == shared
            planted[box][inside] = watershed(
                boundary[box], markers[box], mask=inside, compactness=COMPACTNESS
            )[inside]
    planted[sown] = markers[sown]
    planted = pieces(planted)
    seed_of = np.zeros(planted.max() + 1, np.int32)
    seed_of[planted[sown]] = seeds[sown]
    return planted, seed_of


def territories(graph: Graph, seed_of: Array, widths: Array) -> Array:
    """For each node, the nearest seed, where a strong border is a long way; 0 if none reaches it.

    ``widths`` are the nodes' own. Seeds do not spread through the background.
    """
    from scipy.sparse.csgraph import dijkstra

    graph, sown = graph.only(graph.edges[:, 0] > 0), np.flatnonzero(seed_of)
    if len(sown) == 0:
        return np.zeros(graph.n_nodes, np.int64)
    ways = widths[graph.edges].sum(1) * np.exp(STEEPNESS * graph.weights)
    network = sparse.csr_array((ways, tuple(graph.edges.T)), (graph.n_nodes,) * 2)
    *_, sources = dijkstra(network, False, sown, return_predecessors=True, min_only=True)
    return seed_of.astype(np.int64)[sources.clip(0)] * (sources > 0)
