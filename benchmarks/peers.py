"""The tools that users would run instead, through their own packages."""

from collections.abc import Callable

import numpy as np

from napari_epartition.runtime.arrays import Array


def scaled(image: Array) -> Array:
    """To [0, 1], as the peers want it. Stained nuclei in colour become bright ones."""
    if image.ndim == 3 and image.shape[-1] == 3:
        image = -image.mean(-1)
    low, high = np.percentile(image, [1, 99.8])
    return ((image - low) / (high - low)).clip(0, 1).astype(np.float32)


def voronoi_otsu(image: Array, spot_sigma: float = 5, outline_sigma: float = 1) -> Array:
    """For bright objects."""
    from napari_segment_blobs_and_things_with_membranes import voronoi_otsu_labeling

    return np.asarray(
        voronoi_otsu_labeling(image, spot_sigma=spot_sigma, outline_sigma=outline_sigma)
    )


def seeded_watershed(image: Array, spot_sigma: float = 4, outline_sigma: float = 1) -> Array:
    """For bright borders."""
    from napari_segment_blobs_and_things_with_membranes import local_minima_seeded_watershed

    return np.asarray(
        local_minima_seeded_watershed(image, spot_sigma=spot_sigma, outline_sigma=outline_sigma)
    )


def watershed_multicut(boundary: Array, beta: float = 0.5, threshold: float = 0.5) -> Array:
    """For boundary maps: the route of PanSeg and ilastik, on elf, with PanSeg's defaults."""
    from elf import segmentation
    from elf.segmentation import multicut, watershed

    superpixels, _ = segmentation.distance_transform_watershed(
        boundary, threshold, sigma_seeds=1.0, min_size=100, alpha=1.0
    )
    graph = segmentation.compute_rag(superpixels)
    means, lengths = segmentation.compute_boundary_mean_and_length(graph, superpixels, boundary).T
    costs = segmentation.compute_edge_costs(means, edge_sizes=lengths, beta=beta)
    region_of = multicut.multicut_kernighan_lin(graph, costs) + 1
    labels, _ = watershed.apply_size_filter(region_of[superpixels].astype(np.uint32), boundary, 50)
    return labels


def cellpose_network() -> Callable[[Array], object]:
    """Cellpose 3's network with random weights, at its default tiling. It leaves out the flows that
    follow, so its time is a lower bound.
    """
    from cellpose.core import run_net
    from cellpose.models import CellposeModel

    network = CellposeModel(pretrained_model=False).net
    return lambda image: run_net(network, np.dstack([image, 0 * image])[None])


def kernighan_lin(edges: Array, costs: Array) -> Array:
    """A multicut by bioimage-cpp: greedy contraction, and then Kernighan-Lin."""
    from bioimage_cpp.graph import UndirectedGraph, multicut

    graph = UndirectedGraph(int(edges.max()) + 1)
    graph.insert_edges(edges.astype(np.uint64))
    greedy = multicut.GreedyAdditiveMulticut()
    solver = multicut.ChainedMulticutSolvers([greedy, multicut.KernighanLinMulticut()])
    return solver.optimize(multicut.MulticutObjective(graph, costs))
