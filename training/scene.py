"""A labelled scene, and the maps that the detector should give for it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .shapes import border_distance, depth
from .textures import Labels, Plane

BOUNDARY_SIGMA = 1.0  # pixels; wider blurs small cells together, narrower leaks


@dataclass
class Scene:
    """An image (rows, columns, channels) with the labels of its objects, its tissue, or both."""

    image: Plane
    size: float
    objects: Labels | None = None
    tissue: Labels | None = None
    faint: bool = False  # its contrast bears little noise

    def targets(self) -> Plane:
        """Boundary, foreground and depth, for objects and then for tissue: channels last."""
        maps = np.zeros((*self.image.shape[:2], 6), np.float32)
        for first, labels in ((0, self.objects), (3, self.tissue)):
            if labels is not None:
                distance = border_distance(labels)
                maps[..., first] = np.exp(-0.5 * (np.minimum(distance, 8) / BOUNDARY_SIGMA) ** 2)
                maps[..., first + 1] = labels > 0
                maps[..., first + 2] = depth(labels, distance)
        return maps


def typical_size(labels: Labels, otherwise: float) -> float:
    """The median diameter of the regions that lie whole in the field, if there are enough."""
    areas = np.bincount(labels.ravel())
    areas[np.concatenate([[0], labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = 0
    areas = areas[areas > 0]
    return float(np.sqrt(np.median(areas) * 4 / np.pi)) if len(areas) >= 6 else otherwise
