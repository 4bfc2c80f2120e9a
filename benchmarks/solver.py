"""The multicut solver against Kernighan-Lin, proven optima, and an integer program."""

import csv
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import optimize, sparse

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.graph.borders import border_graph
from napari_epartition.graph.superpixels import basins
from napari_epartition.images.resample import smooth
from napari_epartition.runtime.arrays import Array
from napari_epartition.solver import expansion
from napari_epartition.solver.alternation import threshold, two_means

from . import peers
from .report import header, row, timed
from .sets import cases


def image_graph(image: Array, sigma: float = 0.7) -> tuple[Array, Array]:
    """Edges and costs from a raw image with bright borders: much harder than the detector's."""
    relief = smooth(image.astype(np.float32).reshape(-1, *image.shape[-2:]), (sigma,) * 3)
    relief = np.minimum(relief, np.percentile(relief, 97))
    graph = border_graph(basins(relief, np.ones(3)), relief, np.ones(3))
    return graph.edges - 1, graph.lengths * (threshold(*two_means(graph)) - graph.weights)


def cut_cost(edges: Array, costs: Array, labels: Array) -> float:
    return float(costs[labels[edges[:, 0]] != labels[edges[:, 1]]].sum())


def first_image(data: Path, name: str) -> Array:
    return cases(data, name)[0].image.astype(np.float32)


def against_peer() -> None:
    _compare(
        {
            "2D": lambda: samples.tissue((400, 400))[0],
            "2D, larger": lambda: samples.tissue((2048, 2048))[0],
            "3D": lambda: samples.tissue((96, 160, 160))[0],
            "2D, largest": lambda: np.tile(samples.tissue((2048, 2048))[0], (3, 4)),
        }
    )


def against_peer_on_real_images(data: Path) -> None:
    _compare(
        {
            "EM section": lambda: -first_image(data, "isbi2012"),
            "cornea": lambda: -first_image(data, "cornea_alizarine"),
            "EM volume": lambda: -first_image(data, "fibsem_gala_3d"),
            "noisy nuclei, 3D": lambda: first_image(data, "plantseg_nuclei_3d"),
        }
    )


def _compare(images: dict[str, Callable[[], Array]]) -> None:
    header("graph", "edges", "ours, s", "peer, s", "times as fast", "cost against the peer's")
    for name, make in images.items():
        edges, costs = image_graph(make())
        (ours, labels), (theirs, other) = (
            timed(f, edges, costs) for f in (ep.multicut, peers.kernighan_lin)
        )
        cost, peer_cost = cut_cost(edges, costs, labels), cut_cost(edges, costs, other)
        row(
            name,
            f"{len(edges):,}",
            ours,
            theirs,
            f"{theirs / ours:.1f}",
            f"{(cost - peer_cost) / abs(peer_cost):+.3%}",
        )


def optima(data: Path) -> None:
    folder, reached, slowest = data / "multicut_cplib", np.zeros(3, int), 0.0
    with (folder / "index.csv").open(newline="") as file:
        instances = list(csv.DictReader(file))
    for instance in instances:
        with np.load(folder / instance["file"]) as saved:
            edges, costs = saved["edges"], saved["costs"]
        seconds, thorough = timed(ep.multicut, edges, costs, thorough=True)
        found = (thorough, ep.multicut(edges, costs), peers.kernighan_lin(edges, costs))
        reached += [
            cut_cost(edges, costs, labels) <= float(instance["optimum_cut_cost"]) + 1e-6
            for labels in found
        ]
        slowest = max(slowest, seconds)
    header("instances", "thorough", "default", "peer", "slowest thorough, s")
    row(len(instances), *reached, slowest)


def scaling() -> None:
    rng, base = np.random.default_rng(0), samples.tissue((512, 512))[0]
    graphs = {
        f"image, {a * b} times": image_graph(np.tile(base, (a, b)))
        for a, b in ((1, 1), (2, 5), (10, 10))
    }
    for n in (10**4, 10**6):  # with a ring through its leaves, or no edge would be contested
        leaves = np.arange(1, n + 1)
        edges = np.r_[np.c_[0 * leaves, leaves], np.c_[leaves, np.roll(leaves, 1)]]
        graphs[f"star of {n:,}, with a ring"] = edges, rng.normal(size=2 * n)
    for n in (200, 2000):
        edges = np.column_stack(np.triu_indices(n, 1))
        graphs[f"complete, {n:,} nodes"] = edges, rng.normal(size=len(edges))
    header("graph", "edges", "µs an edge", "bytes an edge")
    for name, (edges, costs) in graphs.items():
        seconds, _labels = timed(ep.multicut, edges, costs)
        tracemalloc.start()
        ep.multicut(edges, costs)
        row(
            name,
            f"{len(edges):,}",
            f"{1e6 * seconds / len(edges):.2f}",
            tracemalloc.get_traced_memory()[1] // len(edges),
        )
        tracemalloc.stop()


def exact_cost(edges: Array, costs: Array) -> float:
    """An integer program, to which violated cycle constraints are added until none is left."""
    n, number = int(edges.max()) + 1, {frozenset(edge): k for k, edge in enumerate(edges.tolist())}
    cut, rows, columns, values = costs < 0, [], [], []
    while True:
        joined = sparse.csr_array((np.ones((~cut).sum()), edges[~cut].T), (n, n))
        labels = sparse.csgraph.connected_components(joined, directed=False)[1]
        dangling = np.flatnonzero(cut & (labels[edges[:, 0]] == labels[edges[:, 1]]))
        if len(dangling) == 0:
            return float(costs[cut].sum())
        for k in dangling:  # a cut edge needs another one on every path between its ends
            start, node = edges[k].tolist()
            before = sparse.csgraph.breadth_first_order(joined, start, directed=False)[1]
            cycle = [k]
            while node != start:
                cycle.append(number[frozenset((node, node := int(before[node])))])
            rows += [rows[-1] + 1 if rows else 0] * len(cycle)
            columns += cycle
            values += [1] + [-1] * (len(cycle) - 1)
        cycles = optimize.LinearConstraint(
            sparse.csr_array((values, (rows, columns)), (rows[-1] + 1, len(edges))), ub=0
        )
        cut = (
            optimize.milp(
                costs, integrality=1, bounds=(0, 1), constraints=cycles, options={"mip_rel_gap": 0}
            ).x
            > 0.5
        )


def gaps() -> None:
    _gaps({"generated": samples.tissue((200, 200))[0]})


def gaps_on_real_images(data: Path) -> None:
    names = ("isbi2012", "cornea_alizarine")
    _gaps({name: -first_image(data, name)[:200, :200] for name in names})


def _gaps(images: dict[str, Array]) -> None:
    header("graph", "edges", "fast", "thorough", "expansion", "peer")
    for name, image in images.items():
        edges, costs = image_graph(image)
        best = exact_cost(edges, costs)
        expanded = expansion.solve(4, int(edges.max()) + 1, edges, costs, None)
        found = (
            ep.multicut(edges, costs),
            ep.multicut(edges, costs, thorough=True),
            expanded,
            peers.kernighan_lin(edges, costs),
        )
        row(
            name,
            len(edges),
            *(f"{(cut_cost(edges, costs, labels) - best) / -best:.3%}" for labels in found),
        )


PARTS = {"peer": against_peer, "scaling": scaling, "gaps": gaps}
PARTS_WITH_DATA = {
    "real-peer": against_peer_on_real_images,
    "optima": optima,
    "real-gaps": gaps_on_real_images,
}
