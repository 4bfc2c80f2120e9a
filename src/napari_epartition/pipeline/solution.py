"""From a frame's graph to an id for each node."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..graph.patch import Patch
from ..graph.seeds import territories
from ..runtime.arrays import Array
from ..runtime.monitor import Iteration
from ..solver import alternation
from ..solver.alternation import LabelStep, Partition
from ..solver.edges import Moments, components, regions
from .choosing import is_blank
from .job import Job
from .support import POOR, signs_of, support_from


class ContentParameters(NamedTuple):
    """What differs between the kinds of content. The values did best over all the scored sets."""

    anchors: tuple[float, float]  # the weights at which the connect and the cut class are held
    # In a volume the detector's borders are fainter, since one direction of planes misses each.
    volume_anchors: tuple[float, float]
    speck: float  # of the typical diameter: a smaller region joins a neighbour
    core: float  # likewise, for the part of a region that is clear of borders
    cut_off: float  # a factor on the areas of both, for a region that the image's edge cuts
    foreground: float  # a region with a lower mean of it is background


ON_BACKGROUND = ContentParameters((0.15, 0.88), (0.06, 0.8), 0.25, 0.08, 0.2, 0.5)
PARAMETERS = {
    "objects": ON_BACKGROUND,
    "cells": ON_BACKGROUND,
    "tissue": ContentParameters((0.15, 0.93), (0.08, 0.82), 0.3, 0.15, 1, 0.3),
    "boundaries": ContentParameters((0.32, 1.0), (0.35, 1.05), 0.28, 0, 1, 0),
    "color": ContentParameters((0.1, 0.9), (0.1, 0.9), 0.35, 0, 1, 0),
}
TISSUE_BY_COLOUR = ContentParameters((0.1, 0.9), (0.1, 0.9), 0.6, 0, 1, 0.2)
# 2-means finds two classes in any weights, even if every edge is a border, or none is. Edges held
# at the anchors prevent that. This is their length in each class, as a share of the graph's own.
ANCHORED = 0.3
BINS = 40


def parameters_of(job: Job) -> ContentParameters:
    content = job.fitted.settings.content
    return TISSUE_BY_COLOUR if content == "tissue" and job.uses_colour else PARAMETERS[content]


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
    """

    count: int
    history: tuple[Iteration, ...]
    support: float
    threshold: float
    histogram: Array = field(repr=False, compare=False)

    @property
    def is_poor(self) -> bool:
        return self.support < POOR


@dataclass(frozen=True, eq=False)
class Solution:
    job: Job
    patch: Patch
    step: LabelStep
    partition: Partition

    @classmethod
    def of(cls, job: Job, patch: Patch, values: Array | None = None) -> Solution:
        patch = job.reweighed(patch)
        graph = patch.graph
        total = float(graph.lengths.sum()) + graph.held_connect.length or 1.0
        parameters = parameters_of(job)
        low, high = parameters.anchors if job.frame.ndim == 2 else parameters.volume_anchors
        graph = replace(
            graph,
            held_connect=graph.held_connect.plus(Moments.at(low, ANCHORED * total)),
            held_cut=Moments.at(high, ANCHORED * total),
        )
        n_labels = 4 if job.frame.ndim == 2 else 8
        step, start = alternation.label_step(job.fitted.settings.solver, values, n_labels)
        partition = alternation.alternate(graph, step, start)
        return cls(job, replace(patch, graph=graph), step, partition)

    @cached_property
    def level(self) -> float:
        """The weight at which cutting an edge costs nothing."""
        return self.level_at(self.job.fitted.settings.granularity)

    def level_at(self, granularity: float) -> float:
        last = self.partition.history[-1]
        return alternation.threshold(last.mean_connect, last.mean_cut, granularity)

    @property
    def speck(self) -> float:
        return self.job.volume(parameters_of(self.job).speck * self.job.size)

    def ids(self) -> tuple[Array, Report]:
        """Each node's id: 0 on the background, and else from 1 with no gaps, or its seed's."""
        graph = self.patch.graph
        granularity = self.job.fitted.settings.granularity
        labels = alternation.regrain(graph, self.step, self.partition, granularity)
        if self.job.guides.seeds:
            labels = self._divide_by_seeds(labels)
        bins = (graph.weights * BINS).astype(int).clip(0, BINS - 1) + BINS * graph.is_cut(labels)
        histogram = np.bincount(bins, graph.lengths, 2 * BINS).reshape(2, BINS)

        labels, found = self._absorb_specks(labels)
        is_region = self._find_foreground(found)
        support = self._support(found, is_region)
        ids = self._filter_and_number(found, self._group_by_seeds(found, is_region))
        count = np.count_nonzero(np.unique(ids))
        return ids[labels], Report(
            int(count), self.partition.history, support, self.level, histogram
        )

    def _absorb_specks(self, labels: Array) -> tuple[Array, Patch]:
        """The labels without specks, and the graph of their regions."""
        found = self.patch.contracted(labels)
        parameters = parameters_of(self.job)
        core = self.job.volume(parameters.core * self.job.size)
        while True:
            sums = found.sums
            # Where a second look found smaller objects, specks are smaller too.
            scale = 2 ** (self.job.frame.ndim * np.minimum(sums.mean(sums.octaves), 0))
            scale *= np.where(sums.on_edge > 0, parameters.cut_off, 1)
            is_speck = (sums.pixels < self.speck * scale) | (sums.clear < core * scale)
            is_speck &= found.seeds == 0
            is_speck[0] = False
            groups = _join_weakest_neighbours(found, is_speck)
            if groups is None:
                return labels, found
            labels = groups[labels]
            found = found.contracted(groups)

    def _find_foreground(self, found: Patch) -> Array:
        is_seeded = found.seeds > 0
        least = parameters_of(self.job).foreground
        is_region = is_seeded | (found.sums.mean(found.sums.foreground) >= least)
        is_region[0] = False
        has_no_border = len(found.graph.edges) == 0 and not self.job.guides.mask
        if self.job.fitted.settings.content == "tissue" and has_no_border:
            is_region &= is_seeded  # such a field is empty, and no cell
        return is_region

    def _support(self, found: Patch, is_region: Array) -> float:
        job = self.job
        if is_region.any():
            return support_from(signs_of(found, is_region, job.typical))
        return math.nan if is_blank(job.fitted, job.guides, job.frame) else 0.0

    def _group_by_seeds(self, found: Patch, is_region: Array) -> Array:
        """A name for each region, which the pieces of one seed share; 0 for the background."""
        if self.job.fitted.settings.one_per_seed:
            first, second = found.graph.edges.T
            return self._territories(found, is_region[first] & is_region[second])
        _, first_piece, seed_rank = np.unique(found.seeds, return_index=True, return_inverse=True)
        names = np.where(found.seeds > 0, first_piece[seed_rank], np.arange(len(is_region)))
        return names * is_region

    def _filter_and_number(self, found: Patch, names: Array) -> Array:
        fitted = self.job.fitted
        settings = fitted.settings
        names, groups = np.unique(names, return_inverse=True)
        pixels = np.bincount(groups, found.sums.pixels)
        kept = names > 0
        if settings.min_size:
            kept &= pixels >= self.job.volume(fitted.in_pixels(settings.min_size))
        if settings.max_size:
            kept &= pixels <= self.job.volume(fitted.in_pixels(settings.max_size))
        if settings.drop_edge:
            kept &= np.bincount(groups, found.sums.on_edge) == 0
        ids = names if settings.one_per_seed else np.cumsum(kept)
        return (ids * kept).astype(np.int32)[groups]

    def _territories(self, patch: Patch, passable: Array) -> Array:
        widths = patch.sums.pixels ** (1 / self.job.frame.ndim)
        return territories(patch.graph.only(passable), patch.seeds, widths)

    def _divide_by_seeds(self, labels: Array) -> Array:
        """Divide the regions that hold several seeds, and lift seeds out of the background."""
        graph = self.patch.graph
        inside_regions = ~graph.is_cut(labels) & (labels[graph.edges[:, 0]] > 0)
        owner = self._territories(self.patch, inside_regions)
        return regions(graph.edges, owner * len(labels) + labels)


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
