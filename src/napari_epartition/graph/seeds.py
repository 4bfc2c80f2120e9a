"""Seeds: no region holds two, and none is cut through."""

import numpy as np
from scipy import ndimage, sparse

from ..runtime.arrays import Array
from ..solver.edges import Graph
from .superpixels import pieces

STEEPNESS = 12  # a clear border is then a thousand times as long a way as a region's inside
COMPACTNESS = 0.01  # per pixel: seeds in one flat superpixel share it evenly
ON_BACKGROUND = 1e-3  # how much a seed's pixel counts there, in finding the seed's superpixel


def plant(nodes: Array, seeds: Array, boundary: Array) -> Array:
    """Superpixels in which each seed lies whole in a node of its own."""
    is_seed = seeds > 0
    n_nodes = int(nodes.max()) + 1
    if not is_seed.any():
        return nodes
    _, rank = np.unique(seeds[is_seed], return_inverse=True)
    markers = np.zeros(nodes.shape, np.int32)
    markers[is_seed] = n_nodes + rank

    host = _hosts(rank, nodes[is_seed], n_nodes)
    seeds_hosted = np.bincount(host, minlength=n_nodes)
    seeds_hosted[0] = 0
    is_alone = seeds_hosted[host] == 1
    renamed = np.arange(n_nodes, dtype=np.int32)
    renamed[host[is_alone]] = n_nodes + np.flatnonzero(is_alone)
    planted = renamed[nodes]
    _share_out(planted, np.flatnonzero(seeds_hosted > 1), markers, boundary)
    planted[is_seed] = markers[is_seed]
    return pieces(planted)


def of_nodes(nodes: Array, seeds: Array) -> Array:
    """The id of the seed in each node, or 0."""
    is_seed = seeds > 0
    seed_of = np.zeros(nodes.max() + 1, np.int32)
    seed_of[nodes[is_seed]] = seeds[is_seed]
    return seed_of


def _hosts(seed: Array, node: Array, n_nodes: int) -> Array:
    """The superpixel that holds most of each seed, from the seed and the node of each pixel."""
    counts = ON_BACKGROUND + (node > 0)
    overlap = sparse.csr_array((counts, (seed, node)), (seed.max() + 1, n_nodes))
    return np.ravel(overlap.argmax(1))


def _share_out(nodes: Array, shared: Array, markers: Array, boundary: Array) -> None:
    """Divide these superpixels among the seeds in them, in place."""
    from skimage.segmentation import watershed

    extents = ndimage.find_objects(nodes) if len(shared) else []
    for node in shared:
        box = extents[node - 1]
        inside = nodes[box] == node
        parts = watershed(boundary[box], markers[box], mask=inside, compactness=COMPACTNESS)
        nodes[box][inside] = parts[inside]


def territories(graph: Graph, seed_of: Array, widths: Array) -> Array:
    """For each node, the nearest seed, where a strong border is a long way; 0 if none reaches it.

    ``widths`` are the nodes' own. Seeds do not spread through the background.
    """
    from scipy.sparse.csgraph import dijkstra

    seeded = np.flatnonzero(seed_of)
    if len(seeded) == 0:
        return np.zeros(graph.n_nodes, np.int64)
    graph = graph.only(graph.edges[:, 0] > 0)
    distances = widths[graph.edges].sum(1) * np.exp(STEEPNESS * graph.weights)
    network = sparse.csr_array((distances, tuple(graph.edges.T)), (graph.n_nodes,) * 2)
    *_, nearest = dijkstra(network, False, seeded, return_predecessors=True, min_only=True)
    return np.where(nearest > 0, seed_of[nearest.clip(0)], 0).astype(np.int64)
