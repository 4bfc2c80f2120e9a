"""Convex hulls, as scikit-image takes them: around the midpoints of the pixels' sides."""

from __future__ import annotations

import numpy as np

from ..runtime.arrays import Array
from ..runtime.compiled import kernel

TOLERANCE = 1e-9  # pixels on the hull are inside


def starts_of(*keys: Array) -> Array:
    """Where each group of equal keys begins."""
    change = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return np.flatnonzero(np.r_[True, change])[: len(keys[0])]


@kernel
def _chain(points: Array, bounds: Array) -> Array:
    """Andrew's monotone chain, on each group of points sorted by (y, x)."""
    hull, used = np.empty(2 * len(points) + 1, np.int64), 0
    for group in range(len(bounds) - 1):
        first, n = bounds[group], bounds[group + 1] - bounds[group]
        floor = used
        for step in range(2 * n - 1):
            k = first + (step if step < n else 2 * n - 2 - step)
            if step == n:
                floor = used - 1
            while used >= floor + 2:
                a, b = hull[used - 2], hull[used - 1]
                if (points[b, 2] - points[a, 2]) * (points[k, 3] - points[a, 3]) > (
                    points[b, 3] - points[a, 3]
                ) * (points[k, 2] - points[a, 2]):
                    break
                used -= 1
            hull[used] = k
            used += 1
        used -= n > 1
    return hull[:used]


def corners(points: Array) -> Array:
    """Of sorted (label, z, y, x) points: the corners of each label's hull in each plane,
    in turn.
    """
    points = np.ascontiguousarray(points)
    return points[_chain(points, np.r_[starts_of(points[:, 0], points[:, 1]), len(points)])]


@kernel
def _count_inside(faces: Array, bounds: Array, low: Array, high: Array) -> Array:
    """The lattice points of each box with normal . point <= offset for all of its group's faces."""
    counts = np.zeros(len(low), np.int64)
    for group in range(len(low)):
        for z in range(low[group, 0], high[group, 0] + 1):
            for y in range(low[group, 1], high[group, 1] + 1):
                first, last = float(low[group, 2]), float(high[group, 2])
                for k in range(bounds[group], bounds[group + 1]):
                    room = faces[k, 3] - faces[k, 0] * z - faces[k, 1] * y + TOLERANCE
                    if faces[k, 2] > 0:
                        last = min(last, room / faces[k, 2])
                    elif faces[k, 2] < 0:
                        first = max(first, room / faces[k, 2])
                    elif room < 0:
                        last = -1.0
                counts[group] += int(max(np.floor(last) - np.ceil(first) + 1, 0.0))
    return counts


def hull_sizes(points: Array, ndim: int) -> Array:
    """The number of pixels in each label's hull, from the ``corners`` of all its parts."""
    points = corners(points[np.lexsort(points.T[::-1])])
    starts = starts_of(points[:, 0])
    counts = np.diff(starts, append=len(points))
    low = np.minimum.reduceat(points[:, 1:], starts)
    spots = points[:, 1:] - low.repeat(counts, 0)
    faces, n_faces = (_plane_faces if ndim == 2 else _volume_faces)(spots, starts, counts)
    return _count_inside(
        faces, np.r_[0, n_faces.cumsum()], np.zeros_like(low), np.maximum.reduceat(spots, starts)
    )


def _plane_faces(spots: Array, starts: Array, counts: Array) -> tuple[Array, Array]:
    """A polygon widened by a diamond has its own sides, moved out, and the diamond's four."""
    following = np.arange(1, len(spots) + 1)
    following[starts + counts - 1] = starts
    normals = (spots[following] - spots)[:, [0, 2, 1]] * [0, 1, -1]
    own = np.c_[normals, (normals * spots).sum(1) + np.abs(normals).max(1) / 2]
    diagonals = np.array([[0, 1, 1], [0, 1, -1], [0, -1, 1], [0, -1, -1]])
    offsets = np.maximum.reduceat(spots @ diagonals.T, starts) + 0.5
    diamond = np.c_[np.tile(diagonals, (len(starts), 1)), offsets.ravel()]
    return np.insert(own, starts.repeat(4), diamond, 0), counts + 4


def _volume_faces(spots: Array, starts: Array, _: Array) -> tuple[Array, Array]:
    from scipy.spatial import ConvexHull

    diamond = np.r_[np.eye(3), -np.eye(3)] / 2
    faces = [
        ConvexHull((part[:, None] + diamond).reshape(-1, 3)).equations
        for part in np.split(spots, starts[1:])
    ]
    return np.concatenate(faces) * [1, 1, 1, -1], np.array([len(part) for part in faces])
