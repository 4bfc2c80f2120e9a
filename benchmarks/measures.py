"""The measures by which accuracy is stated. They follow the field's definitions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage, sparse

from napari_epartition.runtime.arrays import Array


class Overlaps(NamedTuple):
    """Of two label images, with each one's labels ranked, and the background as 0."""

    true: Array
    found: Array
    pixels: Array  # of each pair that overlaps
    true_sizes: Array
    found_sizes: Array

    @classmethod
    def of(cls, truth: Array, labels: Array) -> Overlaps:
        if truth.shape != labels.shape:
            raise ValueError(f"The truth has shape {truth.shape}, and the result {labels.shape}")
        ranks = [np.union1d(one, [0]).searchsorted(np.ravel(one)) for one in (truth, labels)]
        table = sparse.csr_array((np.ones(truth.size), tuple(ranks))).tocoo()
        return cls(table.row, table.col, table.data, table.sum(1), table.sum(0))

    def matches(self) -> Array:
        """Which pairs have an intersection over union above 0.5."""
        union = self.true_sizes[self.true] + self.found_sizes[self.found] - self.pixels
        return (2 * self.pixels > union) & (self.true > 0) & (self.found > 0)


def match_score(truth: Array, labels: Array, *, ignore_zero: bool = False) -> float:
    """Matches / (matches + missed + false): the field's "average precision at 0.5".

    With ``ignore_zero``, 0 in the truth means "not labelled". Those pixels are left out, and so
    are the regions that lie mostly on them.
    """
    overlaps = Overlaps.of(truth, labels)
    counted = overlaps.found_sizes > 0
    if ignore_zero:
        on_zero = overlaps.pixels * (overlaps.true == 0)
        unlabelled = np.bincount(overlaps.found, on_zero, len(counted))
        counted &= unlabelled <= overlaps.found_sizes / 2
        overlaps = overlaps._replace(found_sizes=overlaps.found_sizes - unlabelled)
    matches = overlaps.matches()
    counted[overlaps.found[matches]] = True
    hits = np.count_nonzero(matches)
    total = np.count_nonzero(overlaps.true_sizes[1:]) + np.count_nonzero(counted[1:]) - hits
    return hits / total if total else 1.0


def area_ratios(truth: Array, labels: Array) -> Array:
    """Found over true size for each match: a bias that the match score does not see."""
    overlaps = Overlaps.of(truth, labels)
    matches = overlaps.matches()
    found = overlaps.found_sizes[overlaps.found[matches]]
    return found / overlaps.true_sizes[overlaps.true[matches]]


def berkeley_scores(truths: Sequence[Array], labels: Array) -> Array:
    """The Rand index, the variation of information in bits, and the boundary displacement error
    in pixels, each as a mean over the annotations.
    """
    rows = []
    for truth in truths:
        overlaps = Overlaps.of(truth, labels)
        rows.append((_rand_index(overlaps), _variation(overlaps), _displacement(truth, labels)))
    return np.mean(rows, 0)


def _rand_index(overlaps: Overlaps) -> float:
    def pairs(sizes: Array) -> float:
        return float(np.sum(sizes * (sizes - 1)) / 2)

    together_in_one = pairs(overlaps.true_sizes) + pairs(overlaps.found_sizes)
    disagreeing = together_in_one - 2 * pairs(overlaps.pixels)
    return 1 - disagreeing / pairs(overlaps.pixels.sum())


def _variation(overlaps: Overlaps) -> float:
    def entropy(sizes: Array) -> float:
        shares = sizes[sizes > 0] / sizes.sum()
        return float(-np.sum(shares * np.log2(shares)))

    joint = entropy(overlaps.pixels)
    return 2 * joint - entropy(overlaps.true_sizes) - entropy(overlaps.found_sizes)


def _displacement(truth: Array, labels: Array) -> float:
    true_outline = _outline(truth)
    found_outline = _outline(labels)
    to_true = ndimage.distance_transform_edt(~true_outline)[found_outline]
    to_found = ndimage.distance_transform_edt(~found_outline)[true_outline]
    return float(to_true.mean() + to_found.mean()) / 2


def _outline(labels: Array) -> Array:
    """Where labels meet; the image's frame if there is only one."""
    outline = ndimage.morphological_gradient(labels, 3) > 0
    if not outline.any():
        outline = np.pad(outline[1:-1, 1:-1], 1, constant_values=True)
    return outline
