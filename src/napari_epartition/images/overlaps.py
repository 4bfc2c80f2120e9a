"""How the regions of two label images overlap."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..runtime.arrays import Array


class Overlaps(NamedTuple):
    """A row for each pair of regions that share a pixel. The background is no region."""

    first: Array
    second: Array
    share: Array  # intersection over union

    @classmethod
    def of(cls, first: Array, second: Array) -> Overlaps:
        shape = (first.max(initial=0) + 1, second.max(initial=0) + 1)
        pairs = (first.ravel(), second.ravel())
        table = sparse.csr_array((np.ones(first.size), pairs), shape).tocoo()
        unions = table.sum(1)[table.row] + table.sum(0)[table.col] - table.data
        are_regions = (table.row > 0) & (table.col > 0)
        shares = table.data / unions
        return cls(table.row[are_regions], table.col[are_regions], shares[are_regions])
