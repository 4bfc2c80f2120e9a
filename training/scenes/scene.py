"""A labelled scene, and the maps that the detector should give for it."""

from dataclasses import dataclass

import numpy as np

from napari_epartition.learning import targets
from napari_epartition.learning.sections import SLIVERS

from .geometry import (
    border_distance,
)
from .textures import Labels, Plane

FEWEST_REGIONS = 6  # for a median to mean something


@dataclass
class Scene:
    """An image of (rows, columns, channels), with the labels that it teaches.

    ``objects`` are the nuclei where a nuclear stain is there, and else whatever lies on the
    background. ``cells`` are whole cells.
    """

    image: Plane
    size: float  # the typical diameter, in pixels
    objects: Labels | None = None
    cells: Labels | None = None
    is_tissue: bool = False  # the cells fill the field
    faint: bool = False  # its contrast bears little noise
    most_noise: float | None = None  # where even that is too much
    local_size: Plane | None = None  # where sizes differ greatly: that of the nearest region

    @property
    def regions(self) -> Labels:
        """The labels that the size refers to."""
        return self.objects if self.cells is None else self.cells

    @property
    def is_paired(self) -> bool:
        """Whether it shows whole cells beside a stain of their nuclei."""
        has_both = self.objects is not None and self.cells is not None
        return has_both and self.objects is not self.cells

    @property
    def needs_cells_head(self) -> bool:
        """Whether it shows whole cells that are not what the objects head would give."""
        return self.is_paired or (self.objects is None and not self.is_tissue)


def target_maps(labels: Labels) -> Plane:
    return targets.target_maps(labels, border_distance(labels))


def diameter_of(area: Plane | float) -> Plane:
    return np.sqrt(area * 4 / np.pi)


def typical_size(labels: Labels, otherwise: float) -> float:
    """The median diameter of the regions that lie whole in the field, if there are enough."""
    areas = np.bincount(labels.ravel())
    on_edge = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    areas[on_edge] = 0
    areas[0] = 0
    areas = np.sort(areas)
    areas = areas[areas.cumsum() > SLIVERS * areas.sum()]
    if len(areas) < FEWEST_REGIONS:
        return otherwise
    return float(diameter_of(np.median(areas)))
