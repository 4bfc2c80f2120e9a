"""Convex hulls, as scikit-image takes them: around the midpoints of the pixels' sides."""

import numpy as np

from ..runtime.arrays import Array
from ..runtime.compiled import kernel

TOLERANCE = 1e-9  # pixels on the hull are inside


def starts_of(*keys: Array) -> Array:
    """Where each group of equal keys begins."""
    change = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return np.flatnonzero(np.r_[True, change])[: len(keys[0])]


@kernel
def _chain(y: Array, x: Array, bounds: Array) -> Array:
    """Andrew's monotone chain, on each group of points sorted by (y, x): there, and back again."""
    hull = np.empty(2 * len(y) + 1, np.int64)
    used = 0
    for group in range(len(bounds) - 1):
        first = bounds[group]
        size = bounds[group + 1] - first
        fixed = used  # the corners before this stay
        for step in range(2 * size - 1):
            point = first + (step if step < size else 2 * size - 2 - step)
            if step == size:
                fixed = used - 1
            while used >= fixed + 2:
                a = hull[used - 2]
                b = hull[used - 1]
                turn = (y[b] - y[a]) * (x[point] - x[a]) - (x[b] - x[a]) * (y[point] - y[a])
                if turn > 0:
                    break
                used -= 1
            hull[used] = point
            used += 1
        if size > 1:  # the chain has come back to its first point
            used -= 1
    return hull[:used]


def corners(points: Array) -> Array:
    """Of sorted (label, z, y, x) points: the corners of each label's hull in each plane."""
    label, z, y, x = np.ascontiguousarray(points.T)
    return points[_chain(y, x, np.r_[starts_of(label, z), len(points)])]


@kernel
def _count_inside(faces: Array, bounds: Array, far_corners: Array) -> Array:
    """For each group: the lattice points, from 0 to a far corner, that lie behind all its faces.

    A face is a normal (z, y, x) and an offset, and normal . point <= offset behind it.
    """
    counts = np.zeros(len(far_corners), np.int64)
    for group in range(len(far_corners)):
        last_z, last_y, last_x = far_corners[group]
        for z in range(last_z + 1):
            for y in range(last_y + 1):
                first = 0.0
                last = float(last_x)
                for face in range(bounds[group], bounds[group + 1]):
                    normal_z, normal_y, normal_x, offset = faces[face]
                    room = offset - normal_z * z - normal_y * y + TOLERANCE
                    if normal_x > 0:
                        last = min(last, room / normal_x)
                    elif normal_x < 0:
                        first = max(first, room / normal_x)
                    elif room < 0:
                        last = -1.0
                counts[group] += int(max(np.floor(last) - np.ceil(first) + 1, 0.0))
    return counts


def hull_sizes(points: Array, ndim: int) -> Array:
    """The number of pixels in each label's hull, from the ``corners`` of all its parts."""
    points = corners(points[np.lexsort(points.T[::-1])])
    starts = starts_of(points[:, 0])
    counts = np.diff(starts, append=len(points))
    spots = points[:, 1:]
    spots = spots - np.minimum.reduceat(spots, starts).repeat(counts, 0)
    if ndim == 2:
        faces, face_counts = _plane_faces(spots, starts, counts)
    else:
        faces, face_counts = _volume_faces(spots, starts)
    bounds = np.r_[0, face_counts.cumsum()]
    return _count_inside(faces, bounds, np.maximum.reduceat(spots, starts))


def _plane_faces(spots: Array, starts: Array, counts: Array) -> tuple[Array, Array]:
    """A polygon widened by a diamond has its own sides, moved out, and the diamond's four."""
    following = np.arange(1, len(spots) + 1)
    following[starts + counts - 1] = starts
    dz, dy, dx = (spots[following] - spots).T
    normals = np.column_stack([dz, dx, -dy])
    own = np.c_[normals, (normals * spots).sum(1) + np.abs(normals).max(1) / 2]
    diagonals = np.array([[0, 1, 1], [0, 1, -1], [0, -1, 1], [0, -1, -1]])
    offsets = np.maximum.reduceat(spots @ diagonals.T, starts) + 0.5
    diamond = np.c_[np.tile(diagonals, (len(starts), 1)), offsets.ravel()]
    return np.insert(own, starts.repeat(4), diamond, 0), counts + 4


def _volume_faces(spots: Array, starts: Array) -> tuple[Array, Array]:
    from scipy.spatial import ConvexHull

    diamond = np.r_[np.eye(3), -np.eye(3)] / 2
    faces = [
        ConvexHull((part[:, None] + diamond).reshape(-1, 3)).equations
        for part in np.split(spots, starts[1:])
    ]
    return np.concatenate(faces) * [1, 1, 1, -1], np.array([len(part) for part in faces])
