"""Labels as runs along x, and sums over each run. A run is (label, z, y, first x, last x)."""

from __future__ import annotations

import itertools

import numpy as np

from ..runtime.arrays import Array
from ..runtime.compiled import kernel

PAD = 2  # pixels around a block: a perimeter depends on the neighbours' neighbours
DIRECTIONS = np.array([d for d in itertools.product((-1, 0, 1), repeat=3) if any(d)])


def find_runs(labels: Array) -> Array:
    """In the order of their labels, and within a label in raster order."""
    change = np.ones(labels.shape, bool)
    np.not_equal(labels[..., 1:], labels[..., :-1], out=change[..., 1:])
    starts = np.flatnonzero(change)
    lengths = np.diff(starts, append=labels.size)
    z, y, x = np.unravel_index(starts, labels.shape)
    ids = labels[z, y, x]
    order = np.argsort(ids, kind="stable")[np.count_nonzero(ids == 0) :]
    return np.stack([ids, z, y, x, x + lengths - 1], 1, dtype=np.int64)[order]


def moments(runs: Array) -> list[Array]:
    """Each run's sums of 1, z, y, x, and then zz, zy, zx, yy, yx, xx."""
    z, y, first, last = runs.T[1:].astype(float)
    n, x = last - first + 1, (first + last) / 2
    return [
        n,
        n * z,
        n * y,
        n * x,
        n * z * z,
        n * z * y,
        n * z * x,
        n * y * y,
        n * y * x,
        n * (x * x + (n * n - 1) / 12),
    ]


@kernel
def intensities(runs: Array, image: Array, origin: float) -> Array:
    """Of each run's finite values: their number, the sums of value - origin and of its square,
    the highest, and the negative of the lowest.
    """
    out = np.empty((5, len(runs)), np.float64)
    for k in range(len(runs)):
        n, total, squares, high, low = 0.0, 0.0, 0.0, -np.inf, np.inf
        for x in range(runs[k, 3], runs[k, 4] + 1):
            value = image[runs[k, 1], runs[k, 2], x]
            if np.isfinite(value):
                n, total, squares = n + 1, total + (value - origin), squares + (value - origin) ** 2
                high, low = max(high, value), min(low, value)
        out[0, k], out[1, k], out[2, k], out[3, k], out[4, k] = n, total, squares, high, -low
    return out


def perimeter_table(dy: float, dx: float) -> Array:
    """An outline pixel's length, by how many of its neighbours along x, along y and diagonally
    are on the outline too. For square pixels these are the weights of scikit-image's perimeter.
    """
    table, diagonal = np.zeros((3, 3, 5)), np.hypot(dy, dx)
    for along_x, along_y in itertools.product(range(3), repeat=2):
        straight = along_x + along_y
        step = (along_x * dx + along_y * dy) / max(straight, 1)
        if straight in (2, 3):
            table[along_x, along_y, :3] = step
        elif straight == 1:
            table[along_x, along_y, 1:4] = (step + diagonal) / 2, (step + diagonal) / 2, diagonal
    table[0, 0, 2] = diagonal
    return table


@kernel
def perimeters(runs: Array, padded: Array, outline: Array, table: Array) -> Array:
    out = np.zeros(len(runs), np.float64)
    for k in range(len(runs)):
        y = runs[k, 2] + PAD
        for x in range(runs[k, 3] + PAD, runs[k, 4] + PAD + 1):
            if outline[y, x]:
                along_x = along_y = diagonal = 0
                for dy in range(-1, 2):
                    for dx in range(-1, 2):
                        if outline[y + dy, x + dx] and padded[y + dy, x + dx] == runs[k, 0]:
                            along_x += dy == 0 and dx != 0
                            along_y += dy != 0 and dx == 0
                            diagonal += dy != 0 and dx != 0
                out[k] += table[along_x, along_y, diagonal]
    return out


def surface_weights(voxel: Array) -> Array:
    """Crofton's formula: the area that leaving a region along each of DIRECTIONS stands for."""
    from scipy.spatial import SphericalVoronoi

    lengths = np.linalg.norm(DIRECTIONS * voxel, axis=1)
    shares = SphericalVoronoi(DIRECTIONS * voxel / lengths[:, None]).calculate_areas() / (4 * np.pi)
    return 4 * shares * voxel.prod() / lengths


@kernel
def surfaces(runs: Array, padded: Array, directions: Array, weights: Array) -> Array:
    out = np.zeros(len(runs), np.float64)
    for k in range(len(runs)):
        for d in range(len(directions)):
            row = padded[runs[k, 1] + PAD + directions[d, 0], runs[k, 2] + PAD + directions[d, 1]]
            leaving = 0
            for x in range(runs[k, 3], runs[k, 4] + 1):
                leaving += row[x + PAD + directions[d, 2]] != runs[k, 0]
            out[k] += weights[d] * leaving
    return out
