"""``partition`` and ``multicut``: the solver for any graph, with its input checked."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..runtime.arrays import Array
from ..runtime.monitor import Iteration
from . import fast
from .alternation import Partition, alternate, label_step
from .edges import Graph, merge_parallel

MAX_NODES = 500_000_000  # labels are 32-bit, and the solver needs twice the range


def partition(
    edges: Any,
    weights: ArrayLike | None = None,
    *,
    lengths: ArrayLike | None = None,
    solver: str = "fast",
    n_nodes: int | None = None,
    values: ArrayLike | None = None,
    n_labels: int = 8,
    thorough: bool = False,
) -> Partition:
    """Put each edge in the class *connect* or *cut*, so that the cuts close around regions.

    Parameters
    ----------
    edges : (m, 2) array of int, or a square scipy sparse matrix
        Pairs of nodes, numbered from 0. A matrix's stored entries are the weights; where both
        (i, j) and (j, i) are stored they are one edge, with their mean. Loops are left out.
    weights : (m,) array
        High where the two nodes differ. An edge listed twice counts twice.
    lengths : (m,) array, optional
        How much each edge counts, such as the length of a border.
    solver : {"fast", "expansion"}
        The label step: a multicut, or the paper's alpha-expansion by QPBO-I.
    n_nodes : int, optional
        The number of nodes, if the last ones have no edges.
    values : (n,) or (n, k) array, optional
        For "expansion": node values for the k-means start. Without them it starts from one label.
    n_labels : int
        For "expansion": the number of labels. Four suffice for a planar graph.
    thorough : bool
        For "fast": search further in each label step.

    Returns
    -------
    Partition
        With ``labels`` for the nodes, from 0, and the ``history`` of the iterations.

    Examples
    --------
    >>> partition([(0, 1), (1, 2), (2, 3)], [0.1, 0.9, 0.2]).labels.tolist()
    [0, 0, 1, 1]
    """
    if solver not in ("fast", "expansion"):
        raise ValueError(f"solver must be 'fast' or 'expansion', not {solver!r}")
    if not isinstance(n_labels, Integral) or not 2 <= n_labels <= 256:
        raise ValueError(f"n_labels must be a whole number from 2 to 256, not {n_labels!r}")
    if solver == "fast" and values is not None:
        raise ValueError("values are only for solver='expansion'")
    if solver == "expansion" and thorough:
        raise ValueError("thorough is only for solver='fast'")
    if sparse.issparse(edges) and lengths is not None:
        raise ValueError("lengths need edges as a list of pairs, not as a sparse matrix")
    n_nodes, pairs, weights = _edge_list(edges, weights, "weights", n_nodes)
    lengths = np.ones(len(pairs)) if lengths is None else _per_edge(lengths, "lengths", len(pairs))
    if (lengths <= 0).any():
        raise ValueError("lengths must be above 0")
    if values is not None:
        values = np.asarray(values, float)
        if values.ndim not in (1, 2) or len(values) != n_nodes or not np.isfinite(values).all():
            raise ValueError(f"values must hold finite numbers for each of the {n_nodes} nodes")

    graph = _without_loops(Graph(n_nodes, pairs, weights, lengths))
    # Sums of squares keep their precision only for weights near 0 and of moderate size.
    low = 0.0
    span = 1.0
    if len(graph.edges):
        low = float(graph.weights.min())
        span = float(np.ptp(graph.weights)) or 1.0
    graph = replace(graph, weights=(graph.weights - low) / span)
    merged = merge_parallel(n_nodes, graph.edges, graph.weights, graph.lengths)
    among_parallel = 0.0  # the scatter that merging hides
    if len(merged.edges) < len(graph.edges):
        among_parallel = graph.moments().scatter - merged.moments().scatter
    found = alternate(merged, *label_step(solver, values, n_labels, thorough=thorough))
    history = tuple(
        Iteration(
            energy=(iteration.energy + among_parallel) * span**2,
            mean_connect=low + span * iteration.mean_connect,
            mean_cut=low + span * iteration.mean_cut,
            regions=iteration.regions,
        )
        for iteration in found.history
    )
    return replace(found, history=history)


def _without_loops(graph: Graph) -> Graph:
    first, second = graph.edges.T
    return graph.only(first != second)


def multicut(
    edges: Any,
    costs: ArrayLike | None = None,
    *,
    thorough: bool = False,
    n_nodes: int | None = None,
) -> Array:
    """Label the nodes so that the summed cost of the cut edges is low.

    Parameters
    ----------
    edges : (m, 2) array of int, or a square scipy sparse matrix
        As for `partition`.
    costs : (m,) array
        The cost of cutting each edge: positive attracts, negative repels.
    thorough : bool
        Search further, for a fixed, seeded number of rounds.
    n_nodes : int, optional
        The number of nodes, if the last ones have no edges.

    Returns
    -------
    array of int
        The region of each node, numbered from 0. Each region is connected.

    Examples
    --------
    >>> multicut([(0, 1), (1, 2), (0, 2)], [3.0, 1.0, -2.0]).tolist()
    [0, 0, 1]
    """
    n_nodes, pairs, costs = _edge_list(edges, costs, "costs", n_nodes)
    graph = _without_loops(Graph(n_nodes, pairs, costs, np.ones(len(pairs))))
    return fast.solve(n_nodes, graph.edges, graph.weights, thorough=thorough)


def _edge_list(
    edges: Any, numbers: ArrayLike | None, name: str, n_nodes: int | None
) -> tuple[int, Array, Array]:
    if sparse.issparse(edges):
        if numbers is not None:
            raise ValueError(f"a sparse matrix holds the {name} itself: leave {name} out")
        graph = _from_matrix(edges, name)
        edges = graph.edges
        numbers = graph.weights
        n_nodes = n_nodes or graph.n_nodes
    if numbers is None:
        raise ValueError(f"{name} are missing: give one for each edge")
    pairs = np.asarray(edges)
    if pairs.size == 0:
        pairs = np.zeros((0, 2), np.int32)
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise ValueError(f"edges must have shape (m, 2), not {pairs.shape}")
    if pairs.dtype.kind not in "iu":
        raise ValueError(f"edges must hold integer node ids, not {pairs.dtype}")
    n_nodes = _count_nodes(pairs, n_nodes)
    return n_nodes, np.ascontiguousarray(pairs, np.int32), _per_edge(numbers, name, len(pairs))


def _from_matrix(matrix: Any, name: str) -> Graph:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"a sparse matrix of edges must be square, not of shape {matrix.shape}")
    table = matrix.tocsr().tocoo()
    stored = _per_edge(table.data, name, table.nnz)
    pairs = np.column_stack(table.coords)
    return merge_parallel(matrix.shape[0], pairs, stored, np.ones(table.nnz))


def _count_nodes(pairs: Array, stated: int | None) -> int:
    if stated is not None and not (isinstance(stated, Integral) and stated >= 0):
        raise ValueError(f"n_nodes must be a whole number, at least 0, not {stated!r}")
    lowest = int(pairs.min()) if pairs.size else 0
    highest = int(pairs.max()) if pairs.size else -1
    n_nodes = highest + 1 if stated is None else int(stated)
    if lowest < 0 or highest >= n_nodes:
        raise ValueError(
            f"edges hold node ids from {lowest} to {highest}, outside the range 0 to {n_nodes - 1}"
        )
    if n_nodes > MAX_NODES:
        raise ValueError(
            f"{n_nodes:,} nodes are more than the limit of {MAX_NODES:,}: number them from 0"
        )
    return n_nodes


def _per_edge(numbers: ArrayLike, name: str, n_edges: int) -> Array:
    array = np.asarray(numbers)
    if array.dtype.kind not in "biuf" or array.shape != (n_edges,):
        raise ValueError(
            f"{name} must be one real number for each of the {n_edges} edges, "
            f"not {array.dtype} of shape {array.shape}"
        )
    array = array.astype(float)
    if not (np.abs(array) < 1e100).all():
        raise ValueError(f"{name} must be finite, but hold NaN, infinity or values beyond 1e100")
    return array
