"""From the mouse to positions in the labels."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from ..runtime.arrays import Array

ASIDE = 3  # pixels from a drawn line at which its two sides are marked
CLICK = 3  # pixels: a shorter drag is a click


def under_mouse(layer: Any, event: Any) -> Array:
    """The layer's pixel at the mouse; in a 3D view, just inside the first region on its ray."""
    if len(event.dims_displayed) == 3:
        near, far = layer.get_ray_intersections(
            event.position, event.view_direction, event.dims_displayed
        )
        if near is not None:
            ray = inside(traced([near, far]), layer.data.shape)
            ids = layer.data[tuple(ray.T)]
            if ids.any():
                hit = ray[ids == ids[ids > 0][0]]
                return hit[len(hit) // 2]
    return np.rint(layer.world_to_data(event.position))


def traced(points: list[Array]) -> Array:
    """Every pixel along a chain of points."""
    lines = [np.linspace(a, b, int(np.abs(b - a).sum()) + 2) for a, b in itertools.pairwise(points)]
    return np.rint(np.concatenate([points[:1], *lines])).astype(int)


def inside(points: Array, shape: tuple[int, ...]) -> Array:
    return points[((points >= 0) & (points < shape)).all(1)]


def one_in_each(stroke: Array, labels: Array) -> list[Array]:
    """The middle of a stroke's way through each region that it crosses."""
    ids = labels[tuple(stroke.T)]
    return [
        stroke[ids == one][np.count_nonzero(ids == one) // 2]
        for one in dict.fromkeys(ids.tolist())
        if one
    ]


def sides_of(line: Array, labels: Array, plane: list[int]) -> tuple[Array, Array]:
    """Pixels on the two sides of a line, in the region that most of it lies in.

    ``plane`` has the two axes that it was drawn along.
    """
    ids = labels[tuple(line.T)]
    if not ids.any():
        raise ValueError("Draw the line across a region")
    found, counts = np.unique(ids[ids > 0], return_counts=True)
    region = found[counts.argmax()]
    along = np.arange(len(line))
    heading = (line[np.minimum(along + 5, len(line) - 1)] - line[np.maximum(along - 5, 0)])[
        :, plane
    ]
    normal = np.zeros(line.shape)
    normal[:, plane] = heading[:, ::-1] * [1, -1] / np.maximum(np.hypot(*heading.T), 1)[:, None]
    left, right = (
        inside(np.rint(line + k * ASIDE * normal).astype(int), labels.shape)[::3] for k in (1, -1)
    )
    left, right = (side[labels[tuple(side.T)] == region] for side in (left, right))
    if not (len(left) and len(right)):
        raise ValueError("Draw the line through the region, with some of it on each side")
    return left, right
