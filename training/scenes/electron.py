"""Electron microscopy of neuropil: dark membranes, vesicles and mitochondria."""

import numpy as np

from .geometry import border_distance
from .scene import Scene, typical_size
from .shapes import fused, mosaic
from .textures import SIDE, Labels, Plane, Random, blur, step
from .tissue import wall, wall_strength

# In this file, ``unit`` is half a membrane's width, and planes hold optical density.


def _membranes(random: Random, labels: Labels, distance: Plane, size: float, unit: float) -> Plane:
    from_corners = blur(distance, size * 0.07) * random.uniform(0, 0.6)
    width = unit * np.exp(random.uniform(0.1, 0.4) * random.field(size * 0.7))
    width += np.maximum(0.5 * unit - from_corners, 0)  # opens the gaps where three cells meet
    walls = wall(distance, np.maximum(width, 0.4))
    walls *= np.minimum(wall_strength(random, labels, size, random.uniform(0.1, 0.35)), 1.4)
    is_smeared = step(random.field(size) - random.uniform(0.5, 1.6))
    return walls + is_smeared * (1.2 * blur(walls, unit * 2.5) - walls)


def _cytoplasm(random: Random, labels: Labels, unit: float) -> Plane:
    density = random.per_label(labels, 0, random.uniform(0.1, 0.3))
    density += random.maybe(0.5, 0.2, 0.5) * (random.per_label(labels, 0, 1) > 0.93)
    is_glia = random.per_label(labels, 0, 1) > 0.85  # full of ribosomes
    grain = random.uniform(0.03, 0.17) * np.where(is_glia, 3, 1)
    return density + grain * random.clouds(unit * 1.1, unit * 4)


def _clutter(random: Random, labels: Labels, size: float, unit: float) -> Plane:
    """Vesicles, dense granules, filaments and vacuoles."""
    per_field = (SIDE / size) ** 2
    is_crowded = step(random.per_label(labels, -1.5, 1) + 0.6 * random.field(size))
    radius = unit * random.uniform(1.1, 2.2)
    count = (SIDE / radius) ** 2 * random.uniform(0.03, 0.16)
    vesicles = random.spots(count, radius, rings=random.chance(0.7))
    clutter = random.uniform(0.2, 0.65) * is_crowded * vesicles
    density = random.uniform(0.3, 0.9)
    count = per_field * random.log_uniform(0.5, 6)
    clutter += density * random.spots(count, unit * random.uniform(0.7, 1.6))
    density = random.uniform(0.2, 0.8)
    clutter += density * random.strands(per_field * random.uniform(0, 1), size * 0.4, unit * 1.3)
    density = random.uniform(0.3, 0.8)
    clutter += density * random.spots(per_field * random.uniform(0, 0.5), unit * 3.2, rings=True)
    return clutter


def _mitochondria(random: Random, distance: Plane, size: float, unit: float) -> Plane:
    """Where they are: inside the larger profiles, often right against the membrane."""
    room = np.minimum(blur(distance, unit) - unit * random.uniform(1.5, 4), size * 0.3) / size
    patches = random.field(size * random.uniform(0.8, 1.5), random.uniform(1, 1.6))
    rough = np.minimum(room * 8, patches - random.uniform(0, 0.9)) > 0
    rounded = blur(rough.astype(np.float32), size * 0.09) > 0.55
    return blur(rounded.astype(np.float32), unit * 0.7)


def neuropil(random: Random, size: float) -> Scene:
    variety = random.uniform(0.35, 0.9)
    labels = mosaic(random, size, variety, random.uniform(0.06, 0.24), random.uniform(0, 0.03))
    labels = fused(random, labels, random.uniform(0.01, 0.1))
    distance = border_distance(labels)
    unit = size * random.log_uniform(0.028, 0.075)
    walls = _membranes(random, labels, distance, size, unit)
    inside = _cytoplasm(random, labels, unit)
    clutter = _clutter(random, labels, size, unit) * step(distance - 1.5 * unit, 2 * unit)
    mitochondria = _mitochondria(random, distance, size, unit)
    cristae = random.uniform(0.3, 0.85)
    cristae += random.uniform(0.05, 0.2) * random.field(unit * 1.6, random.log_uniform(1, 5))
    envelope = random.uniform(0.3, 2.2) * mitochondria * (1 - mitochondria)
    inside += clutter * (1 - mitochondria) + mitochondria * cristae + envelope
    density = np.maximum(inside + 0.3 * walls, 0.2 * inside + walls)
    image = np.exp(-random.uniform(0.6, 1.8) * density).astype(np.float32)
    if random.chance(0.08):
        image = 1 - image
    size = typical_size(labels, size)
    return Scene(image[..., None], size, cells=labels, is_tissue=True, faint=True)
