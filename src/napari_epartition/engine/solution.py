"""From a frame's graph to an id for each node."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..graph.patch import Patch
from ..graph.seeds import territories
from ..planning.sampling import sample_of
from ..runtime.arrays import Array
from ..runtime.monitor import Iteration
from ..solver import alternation
from ..solver.alternation import LabelStep, Partition
from ..solver.edges import Graph, Moments, components, regions
from .frame_plan import FramePlan
from .support import POOR, signs_of, support_from

# 2-means finds two classes in any weights, even if every edge is a border, or none is. Edges held
# at the anchors prevent that. This is their length in each class, as a share of the graph's own.
ANCHORED = 0.3
FRAGMENT = 0.25  # of the typical pixels
BINS = 40


@dataclass(frozen=True)
class Report:
    """How one frame came out.

    Attributes
    ----------
    count : int
        The number of regions.
    history : tuple of Iteration
    support : float
        From 0 to 1: a rough estimate of the match score. With no regions it is 0, or NaN if the
        frame is blank.
    threshold : float
        The weight above which an edge is cut, unless that would leave a contour open.
    histogram : (2, 40) array
        The length of the connect and of the cut edges, by weight from 0 to 1.
    highest_id : int
        Of a region, or of a seed whose region was dropped. Corrections give higher ones.
    """

    count: int
    history: tuple[Iteration, ...]
    support: float
    threshold: float
    histogram: Array = field(repr=False, compare=False)
    highest_id: int = field(repr=False)

    @property
    def is_poor(self) -> bool:
        return self.support < POOR


class Labelling(NamedTuple):
    ids: Array  # of each node: 0 on the background, and else from 1 with no gaps, or its seed's
    edge_ids: Array  # likewise, of the regions that were dropped at the image's edge
    report: Report


@dataclass(frozen=True, eq=False)
class Solution:
    frame: FramePlan
    patch: Patch
    step: LabelStep
    partition: Partition

    @classmethod
    def of(cls, frame: FramePlan, patch: Patch, values: Array | None = None) -> Solution:
        patch = frame.reweighed(patch)
        graph = patch.graph
        total = float(graph.lengths.sum()) + graph.held_connect.length or 1.0
        parameters = frame.parameters
        low, high = parameters.anchors if frame.frame.ndim == 2 else parameters.volume_anchors
        graph = replace(
            graph,
            held_connect=graph.held_connect.plus(Moments.at(low, ANCHORED * total)),
            held_cut=Moments.at(high, ANCHORED * total),
        )
        n_labels = 4 if frame.frame.ndim == 2 else 8
        step, start = alternation.label_step(frame.plan.settings.solver, values, n_labels)
        partition = alternation.alternate(graph, step, start)
        return cls(frame, replace(patch, graph=graph), step, partition)

    def level_at(self, granularity: float) -> float:
        last = self.partition.history[-1]
        return alternation.threshold(last.mean_connect, last.mean_cut, granularity)

    def ids(self, granularity: float) -> Labelling:
        graph = self.patch.graph
        labels = alternation.regrain(graph, self.step, self.partition, granularity)
        if self.frame.guides.marks:
            labels = self._divide_by_seeds(labels)
        histogram = _histogram(graph, labels)

        labels, found = self._absorb_specks(labels)
        is_region = self._find_foreground(found)
        support = self._support(found, is_region)
        names = self._group_by_seeds(found, is_region, self.level_at(granularity))
        ids, edge_ids = self._filter_and_number(found, names)
        reserved = found.seeds if self.frame.plan.settings.one_per_seed else ids
        report = Report(
            count=int(np.count_nonzero(np.unique(ids))),
            history=self.partition.history,
            support=support,
            threshold=self.level_at(granularity),
            histogram=histogram,
            highest_id=int(reserved.max()),
        )
        return Labelling(ids[labels], edge_ids[labels], report)

    def _absorb_specks(self, labels: Array) -> tuple[Array, Patch]:
        """The labels without specks, and the graph of their regions."""
        found = self.patch.contracted(labels)
        parameters = self.frame.parameters
        core = self.frame.volume(parameters.core * self.frame.plan.size)
        while True:
            sums = found.sums
            # Where a second look found smaller objects, specks are smaller too.
            scale = 2 ** (self.frame.frame.ndim * np.minimum(sums.mean(sums.octaves), 0))
            scale *= np.where(sums.on_edge > 0, parameters.cut_off, 1)
            is_speck = (sums.pixels < self.frame.speck * scale) | (sums.clear < core * scale)
            is_speck &= found.seeds == 0
            is_speck[0] = False
            groups = _join_weakest_neighbours(found, is_speck)
            if groups is None:
                return labels, found
            labels = groups[labels]
            found = found.contracted(groups)

    def _find_foreground(self, found: Patch) -> Array:
        is_seeded = found.seeds > 0
        least = self.frame.parameters.foreground
        is_region = is_seeded | (found.sums.mean(found.sums.foreground) >= least)
        is_region[0] = False
        has_no_border = len(found.graph.edges) == 0 and not self.frame.guides.mask
        if self.frame.plan.settings.content == "tissue" and has_no_border:
            is_region &= is_seeded  # such a field is empty, and no cell
        return is_region

    def _support(self, found: Patch, is_region: Array) -> float:
        frame = self.frame
        if is_region.any():
            signs = signs_of(found, is_region, frame.typical)
            return support_from(signs, frame.plan.model.constants)
        sample = sample_of(frame.frame, frame.plan.content, frame.guides)
        return 0.0 if sample.shows_something() else math.nan

    def _group_by_seeds(self, found: Patch, is_region: Array, level: float) -> Array:
        """A name for each region, which the pieces of one seed share; 0 for the background."""
        if self.frame.plan.settings.one_per_seed:
            return self._of_nearest_seed(found, is_region, level)
        _, first_piece, seed_rank = np.unique(found.seeds, return_index=True, return_inverse=True)
        names = np.where(found.seeds > 0, first_piece[seed_rank], np.arange(len(is_region)))
        return np.where(is_region, names, 0)

    def _of_nearest_seed(self, found: Patch, is_region: Array, level: float) -> Array:
        """A region without a seed joins one across a faint border, or if it is only a fragment.
        Behind clear walls, it is a cell of its own, and is left out.
        """
        graph = found.graph
        wall = (level + self.partition.history[-1].mean_cut) / 2
        is_between_regions = is_region[graph.edges].all(1)
        owner = self._territories(found, is_between_regions & (graph.weights < wall))
        is_fragment = (owner == 0) & (found.sums.pixels < FRAGMENT * self.frame.typical.pixels)
        is_passable = is_between_regions & ((owner > 0) | is_fragment)[graph.edges].all(1)
        return self._territories(replace(found, seeds=owner), is_passable)

    def _filter_and_number(self, found: Patch, names: Array) -> tuple[Array, Array]:
        """The ids, and those of the regions that are dropped at the edge."""
        settings = self.frame.plan.settings
        names, groups = np.unique(names, return_inverse=True)
        pixels = np.bincount(groups, found.sums.pixels)
        fewest, most = map(self.frame.volume, self.frame.plan.size_range)
        kept = (names > 0) & (pixels >= fewest) & (pixels <= most)
        is_dropped_at_edge = np.zeros(len(kept), bool)
        if settings.drop_edge:
            is_dropped_at_edge = (names > 0) & (np.bincount(groups, found.sums.on_edge) > 0)
        kept &= ~is_dropped_at_edge
        ids = np.where(kept, names if settings.one_per_seed else np.cumsum(kept), 0)
        edge_ids = np.where(is_dropped_at_edge, np.cumsum(is_dropped_at_edge), 0)
        return ids.astype(np.int32)[groups], edge_ids.astype(np.int32)[groups]

    def _territories(self, patch: Patch, passable: Array) -> Array:
        widths = patch.sums.pixels ** (1 / self.frame.frame.ndim)
        return territories(patch.graph.only(passable), patch.seeds, widths)

    def _divide_by_seeds(self, labels: Array) -> Array:
        """Divide the regions that hold several seeds, and lift seeds out of the background."""
        graph = self.patch.graph
        inside_regions = ~graph.is_cut(labels) & (labels[graph.edges[:, 0]] > 0)
        owner = self._territories(self.patch, inside_regions)
        return regions(graph.edges, owner * len(labels) + labels)


def _histogram(graph: Graph, labels: Array) -> Array:
    bins = (graph.weights * BINS).astype(int).clip(0, BINS - 1)
    is_cut = graph.is_cut(labels)
    return np.array(
        [np.bincount(bins, graph.lengths * chosen, BINS) for chosen in (~is_cut, is_cut)]
    )


def _join_weakest_neighbours(found: Patch, chosen: Array) -> Array | None:
    """Groups in which each chosen node has joined the neighbour behind its weakest border."""
    graph = found.graph
    edge, side = np.nonzero(chosen[graph.edges])
    if len(edge) == 0:
        return None
    order = np.argsort(graph.weights[edge], kind="stable")
    _, weakest = np.unique(graph.edges[edge, side][order], return_index=True)
    joined = np.zeros(len(graph.edges), bool)
    joined[edge[order[weakest]]] = True
    return components(graph.n_nodes, graph.edges, joined)
