"""The maps that the detector should give for a plane of labels."""

import numpy as np
from scipy import ndimage
from skimage.segmentation import find_boundaries

from ..runtime.arrays import Array

BOUNDARY_SIGMA = 1.0  # pixels; wider blurs small cells together, narrower leaks
FARTHEST = 200


def border_distance(labels: Array) -> Array:
    """Each pixel's distance from the nearest pixel that lies beside another label."""
    is_border = find_boundaries(labels)
    if not is_border.any():
        return np.full(labels.shape, FARTHEST, np.float32)
    return np.minimum(ndimage.distance_transform_edt(~is_border), FARTHEST).astype(np.float32)


def depth(labels: Array, distance: Array) -> Array:
    """From 0 at a region's border to 1 at its deepest point; 0 on the background."""
    deepest = np.zeros(labels.max() + 1, np.float32)
    np.maximum.at(deepest, labels.ravel(), distance.ravel())
    return np.where(labels > 0, (distance + 0.5) / (deepest[labels] + 0.5), 0)


def target_maps(labels: Array, distance: Array) -> Array:
    """Boundary, foreground and depth, as the last axis."""
    boundary = np.exp(-0.5 * (np.minimum(distance, 8) / BOUNDARY_SIGMA) ** 2)
    return np.dstack([boundary, labels > 0, depth(labels, distance)]).astype(np.float32)
