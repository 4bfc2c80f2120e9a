"""The paper's label step: alpha-expansion over a few labels, each move solved by QPBO-I."""

import ctypes
import sys
import threading

import numpy as np

from ..runtime.arrays import Array
from ..runtime.monitor import report
from .fast import STAGE

MAX_EDGES = 150_000  # QPBO-I cannot be interrupted, and beyond this one move can take seconds
COST_STEPS = 2**20  # costs are rounded to whole numbers: on fractions the max-flow can crawl
_seeded = threading.Lock()


def k_means(values: Array, n_labels: int) -> Array:
    """The paper's starting labels: clusters of the nodes' values."""
    from scipy.cluster.vq import kmeans, vq

    if len(values) == 0:
        return np.zeros(0, np.int32)
    spread = values.reshape(len(values), -1) - values.mean(0)
    spread /= np.abs(spread).max() or 1.0
    centres, _ = kmeans(spread, min(n_labels, len(values)), iter=3, seed=np.random.default_rng(0))
    return vq(spread, centres)[0].astype(np.int32)


def expand(edges: Array, costs: Array, labels: Array, alpha: int) -> Array:
    """One move: each node keeps its label or takes ``alpha``."""
    try:
        from thinqpbo import QPBODouble
    except ImportError as error:
        raise ImportError(
            "solver='expansion' needs thinqpbo, which has no ready build. With a C++ compiler "
            "installed: pip install thinqpbo. Or use the default solver"
        ) from error

    first, second = labels[edges.T]
    # An edge's cost if neither node takes alpha, if only the second does, and if only the first.
    terms = costs * [first != second, first != alpha, second != alpha]
    can_change = terms.any(0)
    problem = QPBODouble(len(labels), len(edges))
    problem.add_node(len(labels))
    # 0 means "keep", because improve() starts from all zeros and set_label() does not work.
    for ends, term in zip(edges[can_change].tolist(), terms.T[can_change].tolist(), strict=True):
        problem.add_pairwise_term(*ends, *term, 0.0)
    with _seeded:  # improve() draws its order of nodes from C's rand()
        ctypes.PyDLL("ucrtbase" if sys.platform == "win32" else None).srand(1)
        problem.improve()
    takes = np.fromiter(map(problem.get_label, range(len(labels))), int, len(labels)) == 1
    return np.where(takes, alpha, labels).astype(np.int32)


def solve(n_labels: int, n_nodes: int, edges: Array, costs: Array, start: Array | None) -> Array:
    """Expand each label in turn, until none lowers the cost of the cut."""
    if len(edges) > MAX_EDGES:
        raise ValueError(
            f"The graph has {len(edges):,} edges, too many for solver='expansion' "
            f"(at most {MAX_EDGES:,}). Use solver='fast', superpixels, or a smaller image."
        )
    labels = np.zeros(n_nodes, np.int32) if start is None else start
    if not costs.any():
        return labels
    rounded_costs = np.rint(costs / np.abs(costs).max() * COST_STEPS)

    def cost_of(labels: Array) -> float:
        return float(rounded_costs[labels[edges[:, 0]] != labels[edges[:, 1]]].sum())

    best = cost_of(labels)
    alpha = 0
    failures = 0
    while failures < n_labels:
        report(STAGE)
        moved = expand(edges, rounded_costs, labels, alpha)
        cost = cost_of(moved)
        if cost < best:
            labels = moved
            best = cost
            failures = 0
        else:
            failures += 1
        alpha = (alpha + 1) % n_labels
    return labels
