"""Sections of plants: empty cells with thick walls, whose sizes differ tenfold."""

import numpy as np

from .geometry import (
    border_distance,
    filled,
    local_axes,
    warped_grid,
    whole_regions,
)
from .scene import Scene, diameter_of
from .textures import SIDE, Labels, Plane, Random, blur, step
from .tissue import wall, wall_strength

DARTS = 1500
SMALLEST = 5.0  # pixels across


def _graded_mosaic(random: Random, size: float) -> tuple[Labels, Plane]:
    """Cells whose size changes across the field, with a few vessels among them; and their sizes."""
    wanted = size * 2 ** (random.uniform(0.2, 1.3) * random.field(size * 5).clip(-1.6, 1.6))
    centres = random.rng.uniform(0, SIDE, (DARTS, 2))
    radii = wanted[tuple(centres.astype(int).T)] / 2 * np.exp(random.rng.normal(0, 0.15, DARTS))
    vessels = random.rng.integers(3)
    radii[:vessels] = np.minimum(radii[:vessels] * random.log_uniform(2.5, 9), 110)
    radii = np.maximum(radii, SMALLEST / 2)
    grid = warped_grid(random, size, random.uniform(0, 0.06))
    labels = np.zeros((SIDE, SIDE), np.int32)
    gaps = np.full((SIDE, SIDE), np.inf, np.float32)
    for label, (centre, radius) in enumerate(zip(centres, radii, strict=True), 1):
        if gaps[tuple(centre.astype(int))] < 0.65 * radius:
            continue
        window, along, across = local_axes(grid, centre, 1.3 * radius + 2 * size, 0)
        gap = np.hypot(along, across) - radius
        nearer = gap < gaps[window]
        labels[window][nearer] = label
        gaps[window][nearer] = gap[nearer]
    intended = 2 * np.r_[size / 2, radii][labels]
    labels = filled(whole_regions(labels, 6))
    seen = diameter_of(np.bincount(labels.ravel()))[labels]
    return labels, np.maximum(intended, seen).astype(np.float32)  # the field cuts some cells


def plant_section(random: Random, size: float) -> Scene:
    labels, local_size = _graded_mosaic(random, size)
    distance = border_distance(labels)
    half_width = max(0.5, size * random.log_uniform(0.025, 0.1))
    half_width *= np.exp(random.uniform(0, 0.4) * random.field(size * 3))
    # Blurring the distance rounds the cells' corners, and so thickens the walls where three meet.
    corners = wall(blur(distance, size * 0.09), half_width + size * random.uniform(0.02, 0.07))
    walls = np.maximum(wall(distance, half_width), step(corners - 0.6, 0.3))
    if random.chance(0.4):  # each cell's own wall, with a darker layer between the two
        walls = wall(np.abs(distance - half_width), 0.7 * half_width) + 0.4 * walls
    walls *= wall_strength(random, labels, size, random.log_uniform(0.05, 0.3))
    walls *= np.exp(random.uniform(0, 0.7) * random.field(size * 4))
    is_filled = random.per_label(labels, 0, 1) > random.uniform(0.6, 1.1)
    contents = is_filled * random.per_label(labels, 0.03, 0.35)
    contents *= np.exp(random.uniform(0, 0.4) * random.clouds(size / 10, size))
    plastids = random.spots((SIDE / size) ** 2 * random.uniform(0.5, 4), size * 0.08)
    image = walls + contents + random.maybe(0.3, 0.3, 1.5) * plastids
    if random.chance(0.25):
        image = np.exp(-image * random.uniform(0.5, 1.5))
    image = image[..., None].astype(np.float32)
    return Scene(image, size, cells=labels, is_tissue=True, local_size=local_size)
