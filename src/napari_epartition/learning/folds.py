"""Which cells each of the two trainings leaves out, to be checked on."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from ..runtime.arrays import Array
from .sections import Section

FOLDS = 2  # one for each core of a small laptop
LEFT_OUT = 0.25  # of the cells, by each
MOST_LEFT_OUT = 150  # cells: checking more would take longer than the training
NEVER = -1


def left_out_by(sections: Sequence[Section]) -> list[Array]:
    """For each pixel of each section: the fold that leaves it out, or NEVER.

    The cells are put in a row, along each section's longer side, and each fold leaves out one end.
    So the parts are compact, and the training sees next to nothing of them.
    """
    total = sum(len(section.cells) for section in sections)
    count = int(np.clip(round(LEFT_OUT * total), 1, MOST_LEFT_OUT))
    fold_of = np.full(total, NEVER)
    fold_of[:count] = 0
    fold_of[-count:] = 1
    ends = np.cumsum([len(section.cells) for section in sections])
    return list(map(_spread, sections, np.split(fold_of, ends[:-1]), strict=True))


def _spread(section: Section, folds: Array) -> Array:
    """Each pixel goes with the nearest cell."""
    if (folds == NEVER).all():
        return np.full(section.labels.shape, NEVER)
    centres = np.array(ndimage.center_of_mass(section.labels > 0, section.labels, section.cells))
    row = section.cells[np.argsort(centres[:, np.ptp(centres, axis=0).argmax()], kind="stable")]
    fold_of = np.full(len(section.areas), NEVER)
    fold_of[row] = folds
    is_elsewhere = ~np.isin(section.labels, section.cells)
    nearest = ndimage.distance_transform_edt(
        is_elsewhere, return_distances=False, return_indices=True
    )
    return fold_of[section.labels[tuple(nearest)]]
