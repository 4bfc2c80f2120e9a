"""Regions told apart by colour or shade, with ragged borders, scratches and pits."""

import numpy as np

from .geometry import border_distance
from .scene import Scene, typical_size
from .shapes import fused, mosaic
from .textures import SIDE, Labels, Plane, Random, blur, step
from .tissue import wall


def _colours(random: Random, labels: Labels, parts: Labels, size: float) -> Plane:
    """Each grain's own, along three random directions in colour, and mottled by its parts."""
    tones = [random.per_label(labels, -1, 1) for _ in range(3)]
    mottle = random.uniform(0.03, 0.33)
    image = np.full((SIDE, SIDE, 3), random.rng.uniform(0.3, 0.7, 3), np.float32)
    reaches = (0.2, random.log_uniform(0.03, 0.2), random.log_uniform(0.01, 0.12))
    for tone, reach in zip(tones, reaches, strict=True):
        direction = random.white((3,)) + random.maybe(0.6, 0.5, 1.5)
        patches = random.clouds(size / 10, size * 1.5)
        patches += 0.7 * blur(random.per_label(parts, -1, 1), size * 0.08)
        bands = random.maybe(0.5, 0, 0.6)
        patches += bands * np.tanh(3 * random.field(size / 3, random.log_uniform(1, 4)))
        shade = tone + mottle * patches * random.per_label(labels, 0.3, 1.3)
        image += reach * shade[..., None] * direction / np.linalg.norm(direction)
    for _ in range(2):
        is_striped = random.per_label(labels, 0, 1) > 0.6
        stripes = random.maybe(0.6, 0, 0.05) * is_striped * random.field(size / 12, 7)
        image *= 1 + stripes[..., None]
    return image


def _marks(random: Random, labels: Labels, size: float) -> Plane:
    """Pits, scratches and etched borders."""
    darkness = random.maybe(0.7, 0.1, 0.6)
    marks = darkness * random.spots((SIDE / size) ** 2 * random.log_uniform(0.2, 3), size / 25)
    marks += random.maybe(0.4, 0, 0.15) * random.strands(6, size * 3, 1)
    etched = random.maybe(0.3, 0, 0.5) * wall(border_distance(labels), size / 25)
    return np.minimum(marks + etched * step(random.field(size) + 0.5, 2), 0.9)


def grains(random: Random, size: float) -> Scene:
    variety = random.uniform(0.15, 0.9)
    parts = mosaic(random, size, variety, random.uniform(0.02, 0.22), random.maybe(0.8, 0.01, 0.07))
    labels = fused(random, parts, random.uniform(0.01, 0.22))
    image = _colours(random, labels, parts, size)
    image = image * (1 - _marks(random, labels, size))[..., None]
    image = blur(image, size * random.uniform(0.01, 0.07))
    is_defocused = step(random.field(size) - random.uniform(0, 1.5))
    image += is_defocused[..., None] * (blur(image, size * 0.12) - image)
    if random.chance(0.15):
        image = image[..., :1]
    return Scene(image, typical_size(labels, size), cells=labels, is_tissue=True, faint=True)
