"""Nuclei that mislead: by their sizes, their packing, their insides or their brightness."""

import numpy as np

from napari_epartition.learning.targets import depth

from .geometry import (
    GRID,
    beside,
    border_distance,
    cell_means,
    contacts,
    islands,
    nearest_region,
)
from .nuclei import chromatin, surroundings
from .scene import Scene, diameter_of
from .shapes import mosaic, scatter
from .textures import SIDE, Labels, Plane, Random, blur, step

SMALLEST = 3.0  # pixels across


def _scene(random: Random, stain: Plane, size: float, labels: Labels) -> Scene:
    image = stain + surroundings(random, stain, size)
    return Scene(image[..., None].astype(np.float32), size, labels)


def two_sizes(random: Random, size: float) -> Scene:
    """Objects of the given size, beside others that are up to twelve times larger or smaller."""
    ratio = random.log_uniform(2.2, 12)
    if size < 40 and random.chance(0.5):
        small_size = size
        large_size = min(size * ratio, 260)
    else:
        small_size = max(size / ratio, SMALLEST)
        large_size = size
    large = scatter(random, large_size, cover=random.uniform(0.08, 0.4))
    most_cover = min(0.4, 150 * (small_size / SIDE) ** 2)
    small = scatter(random, small_size, cover=most_cover * random.uniform(0.2, 1))
    labels = beside(large, small)
    small = labels * (large == 0)
    stain = chromatin(random, large, large_size)
    stain += chromatin(random, small, small_size) * random.log_uniform(0.6, 1.6)
    if random.chance(0.3):
        stain = (labels > 0) * random.per_label(labels, random.uniform(0.4, 1), 1)
    stain += random.maybe(0.4, 0, 0.3) * blur(stain, small_size * 0.6)
    if random.chance(0.2):
        stain = np.exp(-stain * random.uniform(0.5, 2))
    local_size = np.where(large > 0, large_size, small_size).astype(np.float32)
    local_size = local_size[nearest_region(labels)]
    return Scene(stain[..., None].astype(np.float32), size, labels, local_size=local_size)


def colony(random: Random, size: float) -> Scene:
    """A packed colony in haze, among sparse nuclei."""
    packed = mosaic(random, size, random.uniform(0.08, 0.25), random.uniform(0, 0.1))
    packed = islands(random, packed, size * 5, random.uniform(0.35, 0.9))
    offsets = [axis - cell_means(packed, axis)[packed] for axis in GRID]
    radii = diameter_of(np.bincount(packed.ravel()))[packed] / 2
    packed = packed * (np.hypot(*offsets) < radii * random.uniform(0.95, 1.2))
    labels = beside(packed, scatter(random, size, cover=0.15))
    stain = chromatin(random, labels, size)
    stain *= 1 - random.uniform(0.1, 0.5) * contacts(labels, size * random.uniform(0.04, 0.1))
    scene = _scene(random, stain, size, labels)
    scene.image += random.uniform(0, 1.2) * blur(stain, size * 0.7)[..., None]
    return scene


def speckled(random: Random, size: float) -> Scene:
    """Nuclei that hold bright foci, or that are a rosette of chromosomes with no outline."""
    labels = scatter(random, size, cover=random.uniform(0.1, 0.6))
    stain = chromatin(random, labels, size)
    per_field = (SIDE / size) ** 2
    if random.chance(0.5):
        radius = size * random.uniform(0.02, 0.06)
        specks = random.spots(per_field * random.log_uniform(8, 80), radius)
        affected = random.per_label(labels, 0, 1) < random.uniform(0.5, 1.5)
        glow = random.log_uniform(0.12, 0.8)
        gain = random.log_uniform(1, 4) * random.per_label(labels, 0.3, 1.3)
    else:
        deep = depth(labels, border_distance(labels))
        threads = random.field(size / random.uniform(9, 18), random.uniform(1, 2.5))
        specks = step(threads + random.uniform(0.5, 2) * deep - random.uniform(0.4, 1.1), 1.5)
        affected = random.per_label(labels, 0, 1) < random.uniform(0.25, 0.8)
        glow = random.log_uniform(0.04, 0.4)
        gain = random.log_uniform(0.8, 3) * random.per_label(labels, 0.5, 1.3)
    stain *= np.where(affected, glow + gain * specks, 1)
    stain += random.uniform(0.1, 0.6) * blur(stain, size * 0.08)
    return _scene(random, blur(stain, size * random.uniform(0.005, 0.02)), size, labels)


def dim_beside_bright(random: Random, size: float) -> Scene:
    """A few objects are up to sixty times as bright as the others."""
    labels = scatter(random, size, cover=random.uniform(0.08, 0.5))
    stain = chromatin(random, labels, size) ** 0.6
    if random.chance(0.4):
        stain = (labels > 0).astype(np.float32)
    is_bright = random.per_label(labels, 0, 1) < random.uniform(0.1, 0.6)
    dim = 1 / random.log_uniform(8, 60)
    stain *= np.where(is_bright, 1, dim)
    stain += random.maybe(0.5, 0, 0.05) * blur(stain, size * 0.3)
    return Scene(stain[..., None].astype(np.float32), size, labels, most_noise=dim / 3)


def deep_in_tissue(random: Random, size: float) -> Scene:
    """Blurred nuclei in heavy noise, beside cell walls that glow."""
    labels = scatter(random, size)
    stain = chromatin(random, labels, size)
    image = blur(stain + surroundings(random, stain, size), size * random.uniform(0.04, 0.12))
    image += random.uniform(0.1, 0.5) * (1.5 + 0.3 * random.clouds(size / 2, size * 3))
    to_wall = border_distance(mosaic(random, size * random.uniform(2, 5), 0.3, 0.1))
    walls = np.exp(-((to_wall / (size * random.uniform(0.05, 0.15))) ** 2))
    walls *= step(random.field(size * 2) - random.uniform(0, 1))
    image = np.maximum(image + random.maybe(0.6, 0.3, 2) * walls, 0)
    image += random.uniform(0.08, 0.3) * np.sqrt(image) * random.field(random.uniform(1, 2))
    return Scene(image[..., None].astype(np.float32), size, labels)
