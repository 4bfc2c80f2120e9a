"""Seeds: no region holds two, and none is cut through."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from ..runtime.arrays import Array
from ..solver.edges import Graph, components
from .superpixels import pieces


def plant(nodes: Array, seeds: Array, boundary: Array) -> tuple[Array, Array]:
    """Superpixels in which each seed lies whole in a node of its own, and each node's seed id."""
    from scipy.ndimage import find_objects
    from skimage.segmentation import watershed

    sown = seeds > 0
    if not sown.any():
        return nodes, np.zeros(nodes.max() + 1)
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
            planted[box][inside] = watershed(boundary[box], markers[box], mask=inside)[inside]
    planted[sown] = markers[sown]
    planted = pieces(planted)
    seed_of = np.zeros(planted.max() + 1)
    seed_of[planted[sown]] = seeds[sown]
    return planted, seed_of


def territories(graph: Graph, seed_of: Array, heights: Array) -> Array:
    """For each node, the seed that reaches it over the lowest edges; 0 if none does.

    Seeds do not spread through the background.
    """
    from scipy.sparse.csgraph import minimum_spanning_tree

    n, sown, open_ = graph.n_nodes, np.flatnonzero(seed_of), graph.edges[:, 0] > 0
    # A root, tied to every seed more closely than any two nodes are, keeps the seeds' trees apart.
    ends = np.r_[graph.edges[open_], np.c_[sown, np.full(len(sown), n)]].astype(np.int32)
    ties = np.r_[heights[open_] - heights.min(initial=0) + 2, np.ones(len(sown))]
    forest = minimum_spanning_tree(sparse.csr_array((ties, tuple(ends.T)), (n + 1, n + 1))).tocoo()
    branches = np.column_stack([forest.row, forest.col]).astype(np.int32)
    trees = components(n + 1, branches, (branches < n).all(1))[:n]
    owner = np.zeros(n, np.int64)
    owner[trees[sown]] = seed_of[sown]
    return owner[trees]
