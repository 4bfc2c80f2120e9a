"""Generated images with known labels, to try the plugin on."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from .runtime.arrays import Array


def _cells(
    shape: tuple[int, ...], diameter: float, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """For each pixel: its cell, and its distances to that cell's centre and to its wall."""
    counts = [int(side / diameter) + 3 for side in shape]
    lattice = np.indices(counts).reshape(len(shape), -1).T.astype(float)
    lattice[:, -1] += lattice[:, :-1].sum(1) % 2 / 2
    centres = (lattice - 0.5 + rng.uniform(-0.3, 0.3, lattice.shape)) * diameter
    points = np.indices(shape, np.float32)
    points += np.array([0.08 * diameter * _field(shape, diameter, rng) for _ in shape])
    distances, nearest = KDTree(centres).query(np.moveaxis(points, 0, -1), 2, workers=-1)
    return nearest[..., 0] + 1, distances[..., 0], (distances[..., 1] - distances[..., 0]) / 2


def _field(shape: tuple[int, ...], scale: float, rng: np.random.Generator) -> Array:
    coarse = rng.standard_normal([int(side / scale) + 2 for side in shape], np.float32)
    return ndimage.zoom(coarse, np.divide(shape, coarse.shape), order=1)


def _photographed(light: Array, rng: np.random.Generator) -> Array:
    return (100 + 8 * rng.poisson(5 + 80 * ndimage.gaussian_filter(light, 0.8))).astype(np.uint16)


def nuclei(
    shape: tuple[int, ...] = (512, 512), diameter: float = 28, seed: int = 0
) -> tuple[Array, Array]:
    """Fluorescent nuclei, dim and bright, some touching; and their labels."""
    rng = np.random.default_rng(seed)
    cells, to_centre, to_wall = _cells(shape, 1.3 * diameter, rng)
    count = cells.max() + 1
    radii = diameter / 2 * rng.uniform(0.8, 1.2, count)
    radii[rng.random(count) >= 0.75] = 0  # a quarter of the places stay empty
    labels = np.where(to_centre < radii[cells], cells, 0)
    brightness = rng.uniform(0.35, 1, count)[cells]
    texture = np.exp(0.2 * _field(shape, diameter / 7, rng))
    light = np.where(labels > 0, brightness * texture, 0)
    seams = np.minimum(0.6 + 4 * to_wall / diameter, 1)
    return _photographed(light * seams, rng), labels


def tissue(
    shape: tuple[int, ...] = (512, 512), diameter: float = 28, seed: int = 0
) -> tuple[Array, Array]:
    """Cells with bright, uneven membranes; and their labels."""
    rng = np.random.default_rng(seed)
    cells, _, to_wall = _cells(shape, 0.86 * diameter, rng)
    light = np.exp(0.45 * _field(shape, diameter / 3, rng) - (to_wall / max(1, diameter / 24)) ** 2)
    return _photographed(0.7 * light + rng.uniform(0, 0.1, cells.max() + 1)[cells], rng), cells
