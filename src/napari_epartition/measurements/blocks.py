"""Sums for each label over one block of a frame. Those of several blocks add up to the whole."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..graph.borders import border_graph
from ..images import boxes
from ..images.frames import Frame, fetch
from ..images.runs import Runs, find_runs
from ..runtime.arrays import Array, Box, Lazy
from .hulls import corners, starts_of
from .outlines import PAD, perimeters, surfaces
from .runs import Intensities, intensities, moments


class Totals(NamedTuple):
    """The last axis of each field goes over the ids."""

    ids: Array
    pixels: Array
    positions: Array  # (3, id): the sums of z, y and x
    products: Array  # (3, 3, id): the sums of their products
    outline: Array
    on_edge: Array
    # The fields of Intensities, as (channel, id).
    finite: Array
    total: Array
    squares: Array
    highest: Array
    lowest: Array

    def reduced(self) -> Totals:
        """With each id once, where equal ids lie together."""
        starts = starts_of(self.ids)
        joins: dict[str, Any] = {"ids": np.maximum, "highest": np.maximum, "lowest": np.minimum}
        return Totals._make(
            joins.get(name, np.add).reduceat(values, starts, -1)
            for name, values in self._asdict().items()
        )


class Block(NamedTuple):
    totals: Totals
    corners: Array  # rows of (label, z, y, x)
    pairs: Array  # rows of the ids of two regions that touch, each pair once


def joined(blocks: list[Block]) -> Block:
    totals = [np.concatenate(parts, -1) for parts in zip(*(b.totals for b in blocks), strict=True)]
    by_id = np.argsort(Totals._make(totals).ids, kind="stable")
    points = np.concatenate([block.corners for block in blocks])
    by_label = np.argsort(points[:, 0], kind="stable")
    pairs = np.concatenate([block.pairs for block in blocks])
    pairs = pairs[np.lexsort(pairs.T)]
    return Block(
        Totals._make(values[..., by_id] for values in totals).reduced(),
        points[by_label],
        pairs[starts_of(*pairs.T)],
    )


@dataclass(frozen=True)
class BlockMeasurer:
    """Measures blocks of one frame's labels."""

    labels: Lazy
    frame: Frame
    with_intensity: bool
    edge_cells: Lazy | None = None

    def __call__(self, core: Box) -> Block:
        outer = boxes.grown(core, (PAD,) * 3, self.frame.shape)
        inner = boxes.relative(core, outer)
        ids, labels = numbered(self._fetch(self.labels, outer))
        pairs = _pairs(*self._with_edge_cells(ids, labels, outer), inner)
        runs = find_runs(labels[inner])
        outlines = self._outlines(runs, labels, inner)
        values = self._intensities(runs, core)

        z, y, x = boxes.corner(core)
        runs = Runs(ids[runs.label], runs.z + z, runs.y + y, runs.first + x, runs.last + x)
        totals = Totals(runs.label, *moments(runs), outlines, self._on_edge(runs), *values)
        return Block(totals.reduced(), corners(runs.ends()), pairs)

    def _fetch(self, data: Lazy, box: Box) -> Array:
        (pixels,) = fetch(data, self.frame.image.label_axes, self.frame.time, box)
        return pixels

    def _with_edge_cells(self, ids: Array, labels: Array, outer: Box) -> tuple[Array, Array]:
        """They get negative ids."""
        if self.edge_cells is None:
            return ids, labels
        edge_ids, dropped = numbered(self._fetch(self.edge_cells, outer))
        is_dropped = (labels == 0) & (dropped > 0)
        return np.r_[ids, -edge_ids], np.where(is_dropped, dropped + len(ids), labels)

    def _outlines(self, runs: Runs, labels: Array, inner: Box) -> Array:
        padding = [
            (PAD - part.start, PAD - (side - part.stop))
            for part, side in zip(inner, labels.shape, strict=True)
        ]
        voxel = np.array(self.frame.image.voxel)
        if self.frame.ndim == 2:
            return perimeters(runs, np.pad(labels, [(0, 0), *padding[1:]]), voxel)
        return surfaces(runs, np.pad(labels, padding), voxel)

    def _intensities(self, runs: Runs, core: Box) -> Intensities:
        """As (channel, run)."""
        origins = self.frame.origin.tolist() if self.with_intensity else []
        values = np.empty((len(Intensities._fields), len(origins), len(runs.label)))
        if values.size:
            for channel, pixels in enumerate(self.frame.raw(core)):
                pixels = np.array(pixels, float, order="C")
                values[:, channel] = intensities(runs, pixels, origins[channel])
        return Intensities(*values)

    def _on_edge(self, runs: Runs) -> Array:
        on_edge = np.zeros(len(runs.label))
        ends = ((runs.z, runs.z), (runs.y, runs.y), (runs.first, runs.last))
        for (low, high), field in zip(ends, self.frame.field, strict=True):
            if field.stop - field.start > 1:
                on_edge += (low <= field.start) | (high >= field.stop - 1)
        return on_edge


def _pairs(ids: Array, labels: Array, inner: Box) -> Array:
    edges = border_graph(labels, np.zeros(labels.shape, np.float32), np.ones(3), inner).edges
    return ids[edges[edges[:, 0] > 0]]


def numbered(labels: Array) -> tuple[Array, Array]:
    """Ids, and int32 indices into them that keep 0 as 0."""
    highest = labels.max()
    is_in_range = labels.min() >= 0 and float(highest) < 2**63
    if not is_in_range or (labels.dtype.kind == "f" and (labels % 1).any()):
        raise ValueError("labels must hold whole numbers from 0 up")
    if highest <= max(labels.size, 2**20):
        return np.arange(int(highest) + 1), np.array(labels, np.int32, order="C")
    ids = np.union1d(labels.astype(np.int64), [0])
    return ids, np.searchsorted(ids, labels.astype(np.int64)).astype(np.int32, order="C")
