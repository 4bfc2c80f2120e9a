"""Sums for each label over one block of a frame. Those of several blocks add up to the whole."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..graph.borders import border_graph
from ..images import boxes
from ..images.frames import Frame, fetch
from ..runtime.arrays import Array, Box, Lazy
from ..runtime.progress import Steps, finish
from . import runs as by_runs
from .hulls import corners, starts_of
from .runs import PAD

OUTLINE, ON_EDGE, INTENSITY = 10, 11, 12  # rows of the sums, after the ten moments


class Totals(NamedTuple):
    """A column for each entry of ``ids``."""

    ids: Array
    sums: Array  # from INTENSITY on, three rows a channel: count, sum and sum of squares
    maxima: Array  # two rows a channel: the highest, and the negative of the lowest

    def reduced(self) -> Totals:
        """With one column for each id, where equal ids lie together."""
        starts = starts_of(self.ids)
        return Totals(
            self.ids[starts],
            np.add.reduceat(self.sums, starts, 1),
            np.maximum.reduceat(self.maxima, starts, 1),
        )


class Block(NamedTuple):
    totals: Totals
    corners: Array  # (label, z, y, x)
    pairs: Array  # (label, label), the lower first
    borders: Array  # of the pairs: length, and length times strength


@dataclass(frozen=True)
class Surveyor:
    """Measures blocks of one frame's labels, and of the image's channels if ``frame`` has any."""

    labels: Lazy
    frame: Frame
    with_intensity: bool
    boundary: Lazy | None = None

    def at_once(self, core: Box) -> Block:
        return finish(self(core))

    def __call__(self, core: Box) -> Steps[Block]:
        frame, axes = self.frame, self.frame.image.label_axes
        outer = boxes.grown(core, (PAD,) * 3, frame.shape)
        inner, voxel = boxes.relative(core, outer), np.array(frame.image.voxel)
        ids, labels = _numbered(fetch(self.labels, axes, frame.time, outer)[0])
        strength = np.zeros(labels.shape, np.float32)
        if self.boundary is not None:
            strength[:] = np.nan_to_num(fetch(self.boundary, axes, frame.time, outer)[0], nan=1)
        graph = yield from border_graph(
            labels, strength, voxel if frame.ndim == 3 else np.r_[1, voxel[1:]], inner
        )
        graph = graph.only(graph.edges[:, 0] > 0)

        runs = by_runs.find_runs(labels[inner])
        margins = [
            (PAD - part.start, PAD - (n - part.stop))
            for part, n in zip(inner, labels.shape, strict=True)
        ]
        if frame.ndim == 2:
            outlines = _perimeters(runs, np.pad(labels[0], margins[1:]), voxel)
        else:
            weights = by_runs.surface_weights(voxel)
            outlines = by_runs.surfaces(runs, np.pad(labels, margins), by_runs.DIRECTIONS, weights)
        values = np.zeros((0, 5, len(runs)))
        if self.with_intensity and len(runs):
            channels = zip(frame.raw(core), frame.origin.tolist(), strict=True)
            values = np.array(
                [
                    by_runs.intensities(runs, np.array(c, float, order="C"), origin)
                    for c, origin in channels
                ]
            )
        elif self.with_intensity:
            values = np.zeros((len(frame.origin), 5, 0))

        runs[:, 0] = ids[runs[:, 0]]
        runs[:, 1:] += np.array(boxes.corner(core))[[0, 1, 2, 2]]
        ends = np.array(frame.shape)[[0, 1, 2, 2]] - 1
        on_edge = (((runs[:, 1:] == 0) | (runs[:, 1:] == ends)) & (ends > 0)).any(1)
        sums = np.vstack(
            [
                *by_runs.moments(runs),
                outlines,
                on_edge,
                values[:, :3].reshape(3 * len(values), len(runs)),
            ]
        )
        totals = Totals(
            runs[:, 0], sums, values[:, 3:].reshape(2 * len(values), len(runs))
        ).reduced()
        points = runs[:, [0, 1, 2, 3, 0, 1, 2, 4]].reshape(-1, 4)
        borders = np.array([graph.lengths, graph.lengths * graph.weights])
        return Block(totals, corners(points), ids[graph.edges], borders)


def _numbered(labels: Array) -> tuple[Array, Array]:
    """Ids, and int32 indices into them that keep 0 as 0."""
    low, high = labels.min(), labels.max()
    if not (low >= 0 and float(high) < 2**63) or (labels.dtype.kind == "f" and (labels % 1).any()):
        raise ValueError("labels must hold whole numbers from 0 up")
    if high <= max(labels.size, 2**20):
        return np.arange(int(high) + 1), np.array(labels, np.int32, order="C")
    ids = np.union1d(labels.astype(np.int64), [0])
    return ids, np.searchsorted(ids, labels.astype(np.int64)).astype(np.int32, order="C")


def _perimeters(runs: Array, padded: Array, voxel: Array) -> Array:
    outline, middle = np.zeros(padded.shape, bool), padded[1:-1, 1:-1]
    for beside in (padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]):
        outline[1:-1, 1:-1] |= beside != middle
    return by_runs.perimeters(runs, padded, outline, by_runs.perimeter_table(*voxel[1:]))
