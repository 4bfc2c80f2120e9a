"""Minimise the energy by turns: labels with the means fixed, then means with the labels fixed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..runtime.arrays import Array
from ..runtime.monitor import Iteration, report
from . import expansion, fast
from .edges import Graph, Moments, components, count, regions

type LabelStep = Callable[[int, Array, Array, Array | None], Array]

MAX_ITERATIONS = 50
SETTLED = 1e-4  # of the gap between the means: a smaller shift of both is no change
BINS = 1024  # candidate thresholds for the first means


@dataclass(frozen=True)
class Partition:
    """An edge partition, as connected regions of nodes.

    Attributes
    ----------
    labels : array of int
        The region of each node, numbered from 0.
    history : tuple of Iteration
        The energy, the two means and the number of regions, after each iteration.
    explained : float
        ``1 - E / T``: how much of the weights' scatter the two classes explain.
    """

    labels: Array
    history: tuple[Iteration, ...]
    explained: float
    state: Array  # what the label step starts from: for the expansion, its few labels


def label_step(
    solver: str, values: Array | None, n_labels: int, *, thorough: bool = False
) -> tuple[LabelStep, Array | None]:
    """A solver's label step, and the labels that it starts from."""
    if solver == "fast":
        return partial(fast.solve, thorough=thorough), None
    start = None if values is None else expansion.k_means(values, n_labels)
    return partial(expansion.solve, n_labels), start


def two_means(graph: Graph) -> tuple[float, float] | None:
    """Plain 2-means on the weights, from a split at their mean; None if all are equal.

    The best split of all would serve worse: on skewed weights it cuts off only the thin tail.
    """
    if len(graph.weights) == 0:
        return None
    lengths, sums = _histogram(graph)
    bin_means = sums / lengths
    # For each split: the classes of the bins below it, and of the others.
    length_below = np.r_[0, lengths.cumsum()]
    sum_below = np.r_[0, sums.cumsum()]
    connect_length = length_below + graph.held_connect.length
    connect_sum = sum_below + graph.held_connect.first
    cut_length = length_below[-1] - length_below + graph.held_cut.length
    cut_sum = sum_below[-1] - sum_below + graph.held_cut.first

    level = (connect_sum[0] + cut_sum[0]) / (connect_length[0] + cut_length[0])
    means = None
    previous = None
    for _ in range(BINS):
        split = int(np.searchsorted(bin_means, level))
        if split == previous or not (connect_length[split] and cut_length[split]):
            break
        mean_connect = float(connect_sum[split] / connect_length[split])
        mean_cut = float(cut_sum[split] / cut_length[split])
        means = (mean_connect, mean_cut)
        level = threshold(mean_connect, mean_cut)
        previous = split
    return means


def _histogram(graph: Graph) -> tuple[Array, Array]:
    """For each bin of weights that is not empty: the sums of length and of length * weight."""
    span = np.ptp(graph.weights) or 1.0
    bins = ((graph.weights - graph.weights.min()) / span * (BINS - 1)).astype(np.intp)
    lengths = np.bincount(bins, graph.lengths)
    sums = np.bincount(bins, graph.lengths * graph.weights)
    return lengths[lengths > 0], sums[lengths > 0]


def threshold(mean_connect: float, mean_cut: float, granularity: float = 0.0) -> float:
    return (mean_connect + mean_cut) / 2 - granularity * (mean_cut - mean_connect) / 2


def relabel(graph: Graph, step: LabelStep, start: Array | None, level: float) -> Array:
    """One label step. Cutting an edge costs its length times (level - weight)."""
    return step(graph.n_nodes, graph.edges, graph.lengths * (level - graph.weights), start)


def _classes(graph: Graph, labels: Array) -> tuple[Moments, Moments]:
    cut = graph.is_cut(labels)
    return graph.moments(~cut).plus(graph.held_connect), graph.moments(cut).plus(graph.held_cut)


def alternate(graph: Graph, step: LabelStep, state: Array | None) -> Partition:
    """A local minimum of the energy. Where no labelling has two classes, nothing is cut."""
    everything = np.ones(len(graph.edges), bool)
    whole = graph.moments(everything).plus(graph.held_connect).plus(graph.held_cut)
    history: list[Iteration] = []
    labels = components(graph.n_nodes, graph.edges, everything)
    means = two_means(graph)
    while means and len(history) < MAX_ITERATIONS:
        trial = relabel(graph, step, state, threshold(*means))
        connect, cut = _classes(graph, trial)
        if not (connect.length and cut.length and cut.mean > connect.mean):
            break
        energy = connect.scatter + cut.scatter
        if history and energy >= history[-1].energy:
            break
        state = trial
        labels = regions(graph.edges, trial)
        history.append(Iteration(energy, connect.mean, cut.mean, count(labels)))
        report(fast.STAGE, history=tuple(history))
        shift = max(abs(connect.mean - means[0]), abs(cut.mean - means[1]))
        if shift <= SETTLED * (cut.mean - connect.mean):
            break
        means = (connect.mean, cut.mean)
    if state is None or not history:
        mean = whole.mean if whole.length else 0.0
        only = Iteration(whole.scatter, mean, mean, count(labels))
        return Partition(labels, (only,), 0.0, np.zeros_like(labels))
    explained = 1 - history[-1].energy / (whole.scatter or 1)
    return Partition(labels, tuple(history), explained, state)


def regrain(graph: Graph, step: LabelStep, partition: Partition, granularity: float) -> Array:
    """The regions after one more label step, with the means fixed and the threshold moved."""
    last = partition.history[-1]
    if granularity == 0 or last.mean_connect == last.mean_cut:
        return partition.labels
    level = threshold(last.mean_connect, last.mean_cut, granularity)
    labels = relabel(graph, step, partition.state, level)
    return regions(graph.edges, labels)
