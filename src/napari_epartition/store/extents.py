"""The box around each region of a frame, so that an edit need not search the frame for it."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..images import boxes
from ..images.runs import find_runs
from ..runtime.arrays import Array, Box
from ..runtime.threads import in_threads
from .stack import Stack


class Extents(NamedTuple):
    ids: Array  # in order
    starts: Array  # (id, axis)
    stops: Array

    @classmethod
    def of(cls, labels: Stack, time: int) -> Extents:
        parts = in_threads("Finding the regions", partial(_in_box, labels, time), labels.chunks)
        return cls(*map(np.concatenate, zip(*parts, strict=True))).joined()

    def joined(self) -> Extents:
        """With each id once."""
        order = np.argsort(self.ids, kind="stable")
        ids, firsts = np.unique(self.ids[order], return_index=True)
        starts = np.minimum.reduceat(self.starts[order], firsts)
        stops = np.maximum.reduceat(self.stops[order], firsts)
        return Extents(ids, starts, stops)

    def box_of(self, region: int) -> Box | None:
        row = int(np.searchsorted(self.ids, np.int32(region)))
        if row == len(self.ids) or self.ids[row] != region:
            return None
        return tuple(map(slice, self.starts[row].tolist(), self.stops[row].tolist(), strict=True))


def _in_box(labels: Stack, time: int, box: Box) -> Extents:
    """From the runs along x. Unlike a table by id, that takes no room for ids that are unused."""
    runs = find_runs(labels.read(time, box))
    corner = np.array(boxes.corner(box), np.int32)
    starts = np.column_stack([runs.z, runs.y, runs.first]).astype(np.int32) + corner
    stops = np.column_stack([runs.z, runs.y, runs.last]).astype(np.int32) + corner + 1
    return Extents(runs.label.astype(np.int32), starts, stops).joined()
