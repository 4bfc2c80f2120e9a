"""Each run's share of its region's perimeter or surface."""

from __future__ import annotations

import itertools

import numpy as np

from ..images.runs import Runs
from ..runtime.arrays import Array
from ..runtime.compiled import kernel

PAD = 2  # pixels around a block: a perimeter depends on the neighbours' neighbours
DIRECTIONS = np.array([step for step in itertools.product((-1, 0, 1), repeat=3) if any(step)])


def perimeters(runs: Runs, padded: Array, dy: float, dx: float) -> Array:
    """``padded`` is the plane of labels, with PAD more pixels on each side."""
    is_outline = np.zeros(padded.shape, bool)
    middle = padded[1:-1, 1:-1]
    for beside in (padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]):
        is_outline[1:-1, 1:-1] |= beside != middle
    return _sum_lengths(runs, padded, is_outline, _length_table(dy, dx))


def _length_table(dy: float, dx: float) -> Array:
    """An outline pixel's length, by how many of its neighbours along x, along y and diagonally
    are on the outline too. For square pixels these are the weights of scikit-image's perimeter.
    """
    table = np.zeros((3, 3, 5))
    diagonal = np.hypot(dy, dx)
    for along_x, along_y in itertools.product(range(3), repeat=2):
        straight = along_x + along_y
        step = (along_x * dx + along_y * dy) / max(straight, 1)
        if straight in (2, 3):
            table[along_x, along_y, :3] = step
        elif straight == 1:
            table[along_x, along_y, 1:3] = (step + diagonal) / 2
            table[along_x, along_y, 3] = diagonal
    table[0, 0, 2] = diagonal
    return table


@kernel
def _sum_lengths(runs: Runs, padded: Array, is_outline: Array, table: Array) -> Array:
    lengths = np.zeros(len(runs.label), np.float64)
    for run in range(len(runs.label)):
        y = runs.y[run] + PAD
        for x in range(runs.first[run] + PAD, runs.last[run] + PAD + 1):
            if not is_outline[y, x]:
                continue
            along_x = along_y = diagonal = 0
            for dy in range(-1, 2):
                for dx in range(-1, 2):
                    if is_outline[y + dy, x + dx] and padded[y + dy, x + dx] == runs.label[run]:
                        along_x += dy == 0 and dx != 0
                        along_y += dy != 0 and dx == 0
                        diagonal += dy != 0 and dx != 0
            lengths[run] += table[along_x, along_y, diagonal]
    return lengths


def surfaces(runs: Runs, padded: Array, voxel: Array) -> Array:
    """By Crofton's formula: leaving a region along each of DIRECTIONS stands for some area."""
    from scipy.spatial import SphericalVoronoi

    lengths = np.linalg.norm(DIRECTIONS * voxel, axis=1)
    solid_angles = SphericalVoronoi(DIRECTIONS * voxel / lengths[:, None]).calculate_areas()
    areas = solid_angles / np.pi * voxel.prod() / lengths
    return _sum_areas(runs, padded, DIRECTIONS, areas)


@kernel
def _sum_areas(runs: Runs, padded: Array, directions: Array, areas: Array) -> Array:
    totals = np.zeros(len(runs.label), np.float64)
    for run in range(len(runs.label)):
        label = runs.label[run]
        for direction in range(len(directions)):
            dz, dy, dx = directions[direction]
            row = padded[runs.z[run] + PAD + dz, runs.y[run] + PAD + dy]
            leaving = 0
            for x in range(runs.first[run], runs.last[run] + 1):
                leaving += row[x + PAD + dx] != label
            totals[run] += areas[direction] * leaving
    return totals
