"""Labels as runs along x."""

from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array


class Runs(NamedTuple):
    """In the order of their labels, and within a label in raster order."""

    label: Array
    z: Array
    y: Array
    first: Array  # x
    last: Array

    def ends(self) -> Array:
        """Rows of (label, z, y, x): each run's first pixel, and then its last."""
        both = [np.column_stack([self.label, self.z, self.y, x]) for x in (self.first, self.last)]
        return np.stack(both, 1).reshape(-1, 4)


def find_runs(labels: Array) -> Runs:
    is_start = np.ones(labels.shape, bool)
    np.not_equal(labels[..., 1:], labels[..., :-1], out=is_start[..., 1:])
    starts = np.flatnonzero(is_start)
    lengths = np.diff(starts, append=labels.size)
    z, y, x = np.unravel_index(starts, labels.shape)
    ids = labels[z, y, x].astype(np.int64)
    order = np.argsort(ids, kind="stable")
    order = order[np.count_nonzero(ids == 0) :]
    return Runs(*(column[order] for column in (ids, z, y, x, x + lengths - 1)))
