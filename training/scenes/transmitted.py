"""Cells in phase contrast, bright field and DIC, and fields that are empty."""

import numpy as np

from napari_epartition.learning.targets import depth

from .geometry import border_distance, contacts
from .scene import Scene
from .shapes import scatter, stars
from .textures import SIDE, Plane, Random, blur, step

MODES = ("fluorescence", "phase contrast", "DIC", "bright field", "bright field")


def microbes(random: Random, size: float) -> Scene:
    """Rods and yeast."""
    labels = scatter(random, size, "rod" if random.chance(0.5) else "round")
    distance = border_distance(labels)
    deep = depth(labels, distance)
    body = np.sqrt(deep * (2 - deep)) ** random.uniform(0.3, 1) * random.per_label(labels, 0.6, 1)
    texture = (labels > 0) * random.uniform(0, 0.15) * random.clouds(size / 12, size / 3)
    mode = MODES[random.rng.integers(len(MODES))]
    if mode == "fluorescence":
        return Scene((body * (1 + texture))[..., None], size, labels, labels)
    if mode == "phase contrast":
        halo = random.uniform(0.3, 1) * blur(body, size * random.uniform(0.12, 0.4))
        image = halo - body + texture
    elif mode == "DIC":
        shear = random.uniform(0, 7)
        down, across = np.gradient(blur(body + texture, size * 0.03))
        relief = size / 6 * (np.cos(shear) * across + np.sin(shear) * down)
        image = relief + random.uniform(-0.15, 0.15) * body
    else:
        signed = np.where(labels > 0, distance + 0.5, -distance - 0.5)
        image = _fringes(random, signed, size) + random.uniform(-0.3, 0.3) * body + 1.5 * texture
    image = image + random.maybe(0.4, -0.8, 0.5) * random.spots(10 * 22 / size, size / 18)
    image = (0.6 + 0.3 * image).astype(np.float32)
    return Scene(image[..., None], size, labels, labels, faint=True)


def _fringes(random: Random, signed_distance: Plane, size: float) -> Plane:
    """A wall, with the fringes of defocus on either side."""
    widths = signed_distance / max(1, size * random.uniform(0.04, 0.09))
    fringes = np.exp(-0.35 * widths**2) * np.cos(1.3 * widths + random.uniform(-1.2, 1.2))
    return -fringes if random.chance(0.75) else fringes


def adherent(random: Random, size: float) -> Scene:
    """Flat, long cells in phase contrast: darker than the dish, grainy, with broken halos."""
    if random.chance(0.75):
        labels = stars(random, size)
    else:
        labels = scatter(random, size, "spread", random.uniform(0.05, 0.7))
    rounded = np.zeros_like(labels)
    if random.chance(0.4):
        rounded = scatter(random, size * random.uniform(0.4, 0.7), cover=0.01)
        labels = np.where(rounded > 0, rounded + labels.max(), labels)
    deep = depth(labels, border_distance(labels))
    at_rim = random.uniform(0.15, 0.7)
    mass = (labels > 0) * (at_rim + (1 - at_rim) * deep) * random.per_label(labels, 0.5, 1.2)
    mass *= np.exp(random.uniform(0.15, 0.5) * random.field(size * 0.6))
    mass *= 1 - random.uniform(0.3, 0.9) * contacts(labels, size * 0.025)
    nucleus = step(deep - 0.7, 0.1)
    mass *= 1 - random.uniform(0, 0.4) * nucleus
    image = blur(mass, size * random.log_uniform(0.03, 0.2)) * random.uniform(0.8, 1.1) - mass

    halo = np.maximum(blur(mass, size * 0.05) - 2 * mass, 0)
    thickness = random.field(size * 0.7) + random.per_label(labels, -0.5, 0.5)
    is_thick = step(thickness + random.uniform(-1, 0.5), 1.5)
    image += is_thick * (random.uniform(0.8, 4) * halo - random.uniform(0, 0.5) * mass * (1 - deep))
    ruffles = random.uniform(0, 0.25) * (labels > 0) * step(0.12 - deep, 0.2)
    image -= ruffles * step(random.field(size / 3))
    grain = random.uniform(0.05, 0.3) * deep * (1 - 0.7 * nucleus)
    image += grain * random.clouds(size / 40, size / 10)
    granules = random.uniform(-1.0, 0.2) * step(deep - 0.35, 0.3)
    image += granules * random.spots(14 * (SIDE / size) ** 2, size / 45)
    image += random.uniform(0.2, 1.2) * blur((rounded > 0) * (1.2 - deep), size * 0.03)
    image = (0.5 + 0.4 * (image + _dish(random, size))).astype(np.float32)
    return Scene(image[..., None], size, labels, labels, faint=True)


def _dish(random: Random, size: float) -> Plane:
    """Dust, streaks, mottle and debris."""
    dish = random.maybe(0.6, -0.5, 0.3) * random.spots(20 * 22 / size, size / 40)
    streaks = random.maybe(0.5, 0, 0.3)
    dish += streaks * random.field(size * random.log_uniform(0.7, 3), random.uniform(6, 40))
    dish += random.maybe(0.6, 0.005, 0.035) * random.clouds(size / 8, size / 2)
    debris = random.maybe(0.4, 0.1, 0.3) * random.spots(4, size / 7)
    return dish + debris * (random.field(size / 14) - 0.7)


def blank(random: Random, size: float) -> Scene:
    """An empty field: at most uneven light, and what the camera adds."""
    light = 0.5 + random.maybe(0.6, 0, 0.1) * random.field(random.log_uniform(70, 400))
    channels = int(random.rng.choice([1, 1, 1, 2, 3]))
    nothing = np.zeros((SIDE, SIDE), np.int32)
    return Scene(np.dstack([light] * channels), size, nothing, nothing, is_tissue=True)
