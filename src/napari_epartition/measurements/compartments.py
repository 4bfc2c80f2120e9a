"""The nucleus and the cytoplasm of each cell."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..images import boxes
from ..images.frames import Frame, fetch
from ..runtime.arrays import Array, Box, Lazy

RIM = 2  # pixels along a compartment's outline, into which the lens blurs what lies beyond it
CYTOPLASM = 0
NUCLEUS = 1
WHOLE = 0  # the parts of a compartment
CORE = 1  # without its rim
LEAST_SHARE = 0.25  # of a nucleus, for it to count in a cell


class Compartments(NamedTuple):
    """The last three axes of the sums are (cell, compartment, part)."""

    pixels: Array
    finite: Array  # by channel
    total: Array
    nuclei: Array  # rows of a cell's place, a nucleus's id, and the pixels that they share


@dataclass(frozen=True)
class CompartmentMeasurer:
    labels: Lazy
    nucleus_mask: Lazy  # with an id for each nucleus
    frame: Frame
    ids: Array  # of the frame's cells, in order

    def __call__(self, core: Box) -> tuple[Array, Compartments]:
        """The places among ``ids`` of the cells in a block, and their sums."""
        outer = boxes.grown(core, (0, RIM, RIM), self.frame.shape)
        inner = boxes.relative(core, outer)
        axes = self.frame.image.label_axes
        (labels,) = fetch(self.labels, axes, self.frame.time, outer)
        (mask,) = fetch(self.nucleus_mask, axes, self.frame.time, outer)
        is_core = _is_core(labels)[inner] & _is_core(mask > 0)[inner]
        in_cell = labels[inner] > 0
        nucleus = mask[inner][in_cell]
        present, cell = np.unique(labels[inner][in_cell], return_inverse=True)
        shape = (len(present), 2, 2)
        bins = np.ravel_multi_index((cell, nucleus > 0, is_core[in_cell]), shape)

        def summed(values: Array | None = None) -> Array:
            sums = np.bincount(bins, values, 4 * len(present)).reshape(shape).astype(float)
            sums[..., WHOLE] += sums[..., CORE]
            return sums

        values = self.frame.raw(core)[:, in_cell].astype(float)
        is_finite = np.isfinite(values)
        finite = np.array([summed(channel) for channel in is_finite])
        total = np.array([summed(channel) for channel in np.where(is_finite, values, 0)])
        places = np.searchsorted(self.ids, present)
        shared = _count_pairs(places[cell[nucleus > 0]], nucleus[nucleus > 0], None)
        return places, Compartments(summed(), finite, total, shared)


def _is_core(labels: Array) -> Array:
    window = (1, 2 * RIM + 1, 2 * RIM + 1)
    return np.asarray(
        ndimage.minimum_filter(labels, window) == ndimage.maximum_filter(labels, window)
    )


def _count_pairs(first: Array, second: Array, counts: Array | None) -> Array:
    keys, which = np.unique((first.astype(np.int64) << 32) + second, return_inverse=True)
    return np.column_stack([*np.divmod(keys, 2**32), np.bincount(which, counts)]).astype(np.int64)


def joined(blocks: list[tuple[Array, Compartments]], cells: int, channels: int) -> Compartments:
    pixels = np.zeros((cells, 2, 2))
    finite = np.zeros((channels, cells, 2, 2))
    total = np.zeros_like(finite)
    for places, block in blocks:
        pixels[places] += block.pixels
        finite[:, places] += block.finite
        total[:, places] += block.total
    shared = _count_pairs(*np.concatenate([block.nuclei for _, block in blocks]).T)
    return Compartments(pixels, finite, total, shared)


def count_nuclei(found: Compartments) -> Array:
    cell, nucleus, pixels = found.nuclei.T
    _, which = np.unique(nucleus, return_inverse=True)
    counts = pixels >= LEAST_SHARE * np.bincount(which, pixels)[which]
    return np.bincount(cell[counts], minlength=len(found.pixels))


def means(found: Compartments) -> Array:
    """As (channel, cell, compartment, part); NaN where there are no pixels."""
    return found.total / np.where(found.finite > 0, found.finite, np.nan)


def ratios(found: Compartments, background: Array) -> Array:
    """Of nucleus to cytoplasm above the background, as (channel, cell).

    Each is taken without its rim, unless little else is left of it.
    """
    both = means(found)
    has_core = found.pixels[..., CORE] >= 0.1 * found.pixels[..., WHOLE]
    levels = np.where(has_core, both[..., CORE], both[..., WHOLE])
    levels -= np.nan_to_num(background)[:, None, None]
    cytoplasm = levels[..., CYTOPLASM]
    return levels[..., NUCLEUS] / np.where(cytoplasm > 0, cytoplasm, np.nan)
