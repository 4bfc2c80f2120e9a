"""Measures of label images, and ways to draw and to combine them."""

import cv2
import numpy as np
from scipy import ndimage
from skimage.measure import label
from skimage.segmentation import find_boundaries

from .textures import SIDE, Labels, Plane, Random, blur

Window = tuple[slice, slice]
GRID = np.mgrid[:SIDE, :SIDE].astype(np.float32)


def border_distance(labels: Labels) -> Plane:
    """Each pixel's distance from the nearest pixel that lies beside another label.

    As in ``learning/targets.py``, but by OpenCV, which is fast enough to feed a GPU.
    """
    inside = ~find_boundaries(labels)
    return np.minimum(cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_L2, 5), 200)


def contacts(labels: Labels, width: float) -> Plane:
    """Near 1 where two objects touch."""
    least = ndimage.minimum_filter(np.where(labels > 0, labels, labels.max()), 3)
    touching = (labels > 0) & (ndimage.maximum_filter(labels, 3) != least)
    return np.minimum(blur(touching.astype(np.float32), width) * (1 + 0.6 * width), 1)


def cell_means(labels: Labels, values: Plane) -> Plane:
    """For each label, the mean of the values on it."""
    areas = np.maximum(np.bincount(labels.ravel()), 1)
    return np.bincount(labels.ravel(), values.ravel()) / areas


def warped_grid(random: Random, size: float, amount: float, ragged: float = 0) -> Plane:
    """Each pixel's (y, x), moved smoothly and raggedly by shares of the size."""
    shifts = []
    for _ in GRID:
        smooth = amount * size * random.field(size * 1.2)
        shifts.append(smooth + ragged * size * random.field(size / 4))
    return GRID + np.stack(shifts)


def local_axes(
    grid: Plane, centre: Plane, reach: float, turn: float
) -> tuple[Window, Plane, Plane]:
    """A window about a centre, and coordinates in it along and across a direction."""
    rows, columns = (slice(max(0, int(c - reach)), max(0, int(c + reach) + 1)) for c in centre)
    y, x = grid[:, rows, columns] - centre.astype(np.float32)[:, None, None]
    cos = float(np.cos(turn))
    sin = float(np.sin(turn))
    return (rows, columns), cos * x + sin * y, cos * y - sin * x


def whole_regions(labels: Labels, least_area: float) -> Labels:
    """Connected regions, without the crumbs."""
    pieces = label(labels, connectivity=1)
    areas = np.bincount(pieces.ravel())
    return np.where(areas[pieces] >= least_area, pieces, 0).astype(np.int32)


def nearest_region(labels: Labels) -> tuple[Labels, ...]:
    """For each pixel, the index of the nearest one that is in a region."""
    nearest = ndimage.distance_transform_edt(
        labels == 0, return_distances=False, return_indices=True
    )
    return tuple(nearest)


def filled(labels: Labels) -> Labels:
    """Without any background."""
    return labels[nearest_region(labels)] if labels.any() else np.ones_like(labels)


def islands(random: Random, labels: Labels, scale: float, share: float) -> Labels:
    """About a share of the regions, in patches that are ``scale`` pixels across."""
    height = cell_means(labels, random.field(scale))
    kept = height >= np.quantile(height, 1 - share)
    return (labels * kept[labels]).astype(np.int32)


def beside(first: Labels, second: Labels) -> Labels:
    """All of ``first``, and those regions of ``second`` that do not overlap it."""
    overlaps = np.isin(second, second[first > 0])
    added = np.where((second > 0) & ~overlaps, second + first.max(), 0)
    return np.where(first > 0, first, added).astype(np.int32)


def stroke(canvas: np.ndarray, start: Plane, headings: Plane, length: float, width: float) -> None:
    """Draw a curve of 1s from (x, y), in equal steps along the headings."""
    steps = np.c_[np.cos(headings), np.sin(headings)] * length / len(headings)
    path = np.vstack([start, start + steps.cumsum(0)])
    eighths = np.rint(8 * path).astype(np.int32)
    cv2.polylines(canvas, [eighths], False, 1, max(1, round(width)), shift=3)


def winding(random: Random, heading: float, bend: float) -> Plane:
    """Headings for `stroke` that drift, and curl to one side."""
    curl = random.rng.normal(0, bend)
    return heading + random.rng.normal(curl, min(bend, 0.1), 16).cumsum()
