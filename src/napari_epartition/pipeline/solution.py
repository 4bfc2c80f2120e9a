"""From a frame's graph to an id for each node."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..contours.detected import Detected
from ..graph.patch import CLEAR, FOREGROUND, ON_EDGE, PIXELS, SEED, Patch
from ..graph.seeds import territories
from ..runtime.arrays import Array
from ..runtime.progress import Iteration, Steps
from ..solver import alternation
from ..solver.alternation import LabelStep, Partition
from ..solver.edges import Graph, Moments, components, regions
from .job import Job


class Habits(NamedTuple):
    """What differs between the kinds of content. The values did best over all the scored sets."""

    anchors: tuple[float, float]  # the weights at which the connect and the cut class are held
    speck: float  # of the typical diameter: a smaller region joins a neighbour
    core: float  # likewise, for the part of a region that is clear of borders
    foreground: float  # a region with a smaller share of it is background


HABITS = {
    "objects": Habits((0.15, 0.86), 0.25, 0.1, 0.5),
    "tissue": Habits((0.15, 0.95), 0.3, 0.15, 0.2),
    "boundaries": Habits((0.32, 1.0), 0.28, 0, 0),
    "color": Habits((0.1, 0.9), 0.35, 0, 0),
}
TISSUE_BY_COLOUR = Habits((0.1, 0.9), 0.6, 0, 0.2)
# 2-means finds two classes in any weights, even if every edge is a border, or none is. Edges held
# at the anchors prevent that. This is their length in each class, as a share of the graph's own.
ANCHORED = 0.3
BINS = 40
POOR = 0.5  # support: most images below it had a match score under 0.7, and most above it over


def habits_of(job: Job) -> Habits:
    by_colour = isinstance(job.cue, Detected) and job.cue.colour
    return TISSUE_BY_COLOUR if by_colour else HABITS[job.fitted.settings.content]


@dataclass(frozen=True)
class Report:
    """How one frame came out.

    Attributes
    ----------
    count : int
        The number of regions.
    history : tuple of Iteration
    support : float
        From 0 to 1: how much stronger the borders are than the insides. NaN with no borders.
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
    def of(cls, job: Job, patch: Patch, values: Array | None = None) -> Steps[Solution]:
        settings, graph = job.fitted.settings, patch.graph
        total = float(graph.lengths.sum()) + graph.held_connect.length or 1.0
        low, high = habits_of(job).anchors
        held = graph.held_connect.plus(Moments.at(low, ANCHORED * total))
        graph = replace(graph, held_connect=held, held_cut=Moments.at(high, ANCHORED * total))
        step, start = alternation.label_step(
            settings.solver, values, 4 if job.frame.ndim == 2 else 8
        )
        return cls(
            job,
            replace(patch, graph=graph),
            step,
            (yield from alternation.alternate(graph, step, start)),
        )

    @cached_property
    def level(self) -> float:
        """The weight at which cutting an edge costs nothing."""
        return self.level_at(self.job.fitted.settings.granularity)

    def level_at(self, granularity: float) -> float:
        _, connect, cut, _ = self.partition.history[-1]
        return alternation.threshold(connect, cut, granularity)

    @property
    def speck(self) -> float:
        return self.volume(habits_of(self.job).speck * self.job.size)

    def volume(self, diameter: float) -> float:
        """The pixels in a disc or a ball, as far as the stack's thickness lets it be one."""
        frame = self.job.frame
        depth = min(2 / 3 * diameter / frame.steps[0], frame.shape[0]) if frame.ndim == 3 else 1
        return math.pi / 4 * diameter**2 * max(depth, 1)

    def ids(self) -> Steps[tuple[Array, Report]]:
        """Each node's id: 0 on the background, and else from 1 with no gaps, or its seed's."""
        fitted, graph = self.job.fitted, self.patch.graph
        settings, habits = fitted.settings, habits_of(self.job)
        labels = yield from alternation.regrain(
            graph, self.step, self.partition, settings.granularity
        )
        if self.job.guides.seeds:
            labels = self._with_seeds(labels)
        bins = (graph.weights * BINS).astype(int).clip(0, BINS - 1) + BINS * graph.is_cut(labels)
        histogram = np.bincount(bins, graph.lengths, 2 * BINS).reshape(2, BINS)
        found = self.patch.contracted(labels)
        core = self.volume(habits.core * self.job.size)
        while (groups := _absorbed(found, self.speck, core)) is not None:
            labels, found = groups[labels], found.contracted(groups)

        pixels, seed_of = found.sums[PIXELS], found.sums[SEED].astype(np.int32)
        kept = (seed_of > 0) | (found.sums[FOREGROUND] >= habits.foreground * pixels)
        kept[0] = False
        if settings.content == "tissue" and not (len(found.graph.edges) or self.job.guides.mask):
            kept &= seed_of > 0  # a field without one border is empty, and no cell
        support = _support(found.graph, kept)
        if settings.one_per_seed:
            ids = self._territories(found, kept[found.graph.edges].all(1))
        else:
            # The pieces of one seed share an id, even if they do not touch.
            first = np.arange(len(kept))
            _, at, which = np.unique(seed_of, return_index=True, return_inverse=True)
            ids = np.where(seed_of > 0, at[which], first) * kept
        names, ids = np.unique(ids, return_inverse=True)
        pixels, on_edge = (np.bincount(ids, found.sums[row]) for row in (PIXELS, ON_EDGE))
        kept = names > 0
        if settings.min_size:
            kept &= pixels >= self.volume(fitted.in_pixels(settings.min_size))
        if settings.max_size:
            kept &= pixels <= self.volume(fitted.in_pixels(settings.max_size))
        if settings.drop_edge:
            kept &= on_edge == 0
        final = (names if settings.one_per_seed else np.cumsum(kept)) * kept
        return final.astype(np.int32)[ids][labels], Report(
            int(kept.sum()), self.partition.history, support, self.level, histogram
        )

    def _territories(self, patch: Patch, passable: Any) -> Array:
        widths = patch.sums[PIXELS] ** (1 / self.job.frame.ndim)
        return territories(patch.graph.only(passable), patch.sums[SEED], widths)

    def _with_seeds(self, labels: Array) -> Array:
        """Divide the regions that hold several seeds, and lift seeds out of the background."""
        graph = self.patch.graph
        owner = self._territories(
            self.patch, ~graph.is_cut(labels) & (labels[graph.edges[:, 0]] > 0)
        )
        return regions(graph.edges, owner * len(labels) + labels)


def _absorbed(found: Patch, speck: float, core: float) -> Array | None:
    """Groups in which each speck has joined the neighbour behind its weakest border."""
    small = (found.sums[PIXELS] < speck) | (found.sums[CLEAR] < core)
    small &= found.sums[SEED] == 0
    small[0] = False
    graph = found.graph
    edge, side = np.nonzero(small[graph.edges])
    if len(edge) == 0:
        return None
    order = np.argsort(graph.weights[edge], kind="stable")
    _, weakest = np.unique(graph.edges[edge, side][order], return_index=True)
    joined = np.zeros(len(graph.edges), bool)
    joined[edge[order[weakest]]] = True
    return components(graph.n_nodes, graph.edges, joined)


def _support(graph: Graph, kept: Array) -> float:
    borders = graph.moments(kept[graph.edges].any(1))
    return (
        float(np.clip(borders.mean - graph.held_connect.mean, 0, 1)) if borders.length else math.nan
    )
