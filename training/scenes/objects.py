"""Scenes of objects on a background."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from .scene import Scene
from .shapes import border_distance, depth, scatter, stars
from .textures import SIDE, Labels, Plane, Random, blur, step


def chromatin(random: Random, labels: Labels, size: float) -> Plane:
    """The stain in nuclei: dim beside bright, grainy, with nucleoli, rims and mitoses."""
    distance = border_distance(labels)
    deep = depth(labels, distance)
    stain = np.exp(random.per_label(labels, -random.log_uniform(0.1, 2.2), 0)) * (labels > 0)
    if random.chance(0.08):
        return stain
    dome = random.maybe(0.65, 0, 0.6)
    stain *= 1 - dome + dome * np.sqrt(deep * (2 - deep))
    grain = random.log_uniform(0.02, 0.4) * random.per_label(labels, 0.4, 1.3)
    stain *= np.exp(grain * random.clouds(size / 20, size / random.uniform(2.5, 8)))
    per_field = (SIDE / size) ** 2
    if random.chance(0.45):
        holes = random.spots(per_field * random.uniform(1, 4), size * random.uniform(0.06, 0.14))
        stain *= 1 - random.uniform(0.3, 0.95) * holes * step(deep - 0.3, 0.3)
    if random.chance(0.3):
        stain *= 1 + random.log_uniform(0.3, 3) * random.spots(
            per_field * random.log_uniform(1, 14), size * random.uniform(0.025, 0.1)
        )
    if random.chance(0.2):
        rim = np.exp(-((distance / (size * random.uniform(0.05, 0.14))) ** 2))
        stain *= 1 + random.uniform(0.3, 2) * rim * random.per_label(labels, 0, 1)
    if random.chance(0.25):
        dividing = random.per_label(labels, 0, 1) > 0.9
        stain *= 1 + dividing * random.uniform(0.5, 2) * step(
            random.field(size / 7, 2) + 2.5 * deep - 0.5
        )
    seams = contacts(labels, max(0.6, size * random.uniform(0.02, 0.06)))
    return stain * (1 - (random.maybe(0.75, 0, 0.6) - random.maybe(0.12, 0.3, 0.9)) * seams)


def contacts(labels: Labels, width: float) -> Plane:
    """Near 1 where two objects touch."""
    least = ndimage.minimum_filter(np.where(labels > 0, labels, labels.max()), 3)
    touching = (labels > 0) & (ndimage.maximum_filter(labels, 3) != least)
    return np.minimum(blur(touching.astype(np.float32), width) * (1 + 0.6 * width), 1)


def surroundings(random: Random, stain: Plane, size: float) -> Plane:
    """What glows but is no object: haze, cytoplasm, nuclei out of focus, fibres and dust."""
    level = float(np.percentile(stain[stain > 0], 25)) if stain.any() else 1.0
    glow = random.maybe(0.6, 0, 0.7) * blur(stain, size * random.log_uniform(0.15, 1))
    if random.chance(0.3):
        near = np.minimum(blur((stain > 0).astype(np.float32), size * 0.45) * 3, 1)
        body = step(near + 0.2 * random.field(size * 0.8) - 0.45, random.uniform(0.1, 0.7))
        glow += (
            level
            * random.uniform(0.05, 0.35)
            * body
            * np.exp(0.25 * random.clouds(size / 12, size))
        )
    if random.chance(0.25):
        ghosts = random.spots((SIDE / size) ** 2 * random.uniform(0.05, 0.6), size * 0.45)
        glow += level * random.uniform(0.1, 0.45) * blur(ghosts, size * random.uniform(0.15, 0.3))
    if random.chance(0.3):
        glow += level * random.uniform(0.02, 0.12) * (2 + random.clouds(size / 3, size * 4))
    if random.chance(0.12):
        glow += level * random.uniform(0.1, 0.4) * random.strands(8, size * 2, size / 14)
    if random.chance(0.3):
        glow += (
            level
            * random.log_uniform(0.2, 2)
            * random.spots(random.log_uniform(2, 40) * 22 / size, size * random.uniform(0.02, 0.06))
        )
    return glow


def nuclei(random: Random, size: float) -> Scene:
    labels = scatter(random, size)
    stain = chromatin(random, labels, size)
    image = stain + surroundings(random, stain, size)
    soft = blur(image, size * random.uniform(0.05, 0.11))
    if random.chance(0.2):
        image = soft
    elif random.chance(0.25):
        image = image + (soft - image) * step(random.field(size * 2))
    if random.chance(0.1):
        image = np.exp(-image * random.uniform(0.5, 2))
    elif random.chance(0.12):  # a second marker, in some nuclei or around them
        marker = stain * random.per_label(labels, 0, 1) ** 3 + surroundings(random, stain, size)
        return Scene(np.dstack([image, marker]), size, labels)
    return Scene(image[..., None], size, labels)


def sections(random: Random, size: float) -> Scene:
    """An optical section through nuclei: cut at all heights, blurred, with light from
    other planes.
    """
    labels = scatter(random, size * 1.15, cover=random.uniform(0.3, 1.5))
    deep = depth(labels, border_distance(labels))
    softness = random.log_uniform(0.05, 0.2)  # of the diameter
    # In radii: how far each pixel lies inside a ball whose centre is above or below the plane.
    inside = 1 - np.hypot(1 - deep, random.per_label(labels, 0, 1.25))
    stain = (
        (labels > 0)
        * step(inside, softness * 5)
        * np.exp(random.per_label(labels, -random.uniform(0.2, 1.2), 0))
    )
    stain *= np.exp(random.uniform(0, 0.25) * random.clouds(size / 10, size / 2))
    image = blur(stain, size * softness * 0.75) + random.uniform(0, 0.8) * blur(stain, size * 0.6)
    ghosts = blur(
        random.spots((SIDE / size) ** 2 * random.uniform(0, 0.8), size * 0.4), size * 0.25
    )
    image += random.uniform(0, 0.25) * ghosts + random.uniform(0, 0.3)
    return Scene(image[..., None], size, labels * (inside > 0))


def stained(random: Random, size: float) -> Scene:
    """Haematoxylin with eosin or DAB, or Giemsa, by the Beer-Lambert law."""
    labels = scatter(random, size, cover=random.uniform(0.05, 0.7))
    dye = chromatin(random, labels, size)
    dye = (dye / max(dye.max(), 1e-6)) ** random.uniform(0.4, 0.9) * random.uniform(0.9, 2.6)
    near = blur((labels > 0).astype(np.float32), size * 0.4)
    solid = step(
        random.clouds(size / 2, size * 4) + 5 * near + random.uniform(-1.8, 1.5),
        random.uniform(0.2, 1.2),
    )
    fibres = random.field(size / random.uniform(3, 10), random.log_uniform(1, 8))
    stroma = solid * np.exp(
        random.uniform(0.05, 0.4) * fibres + 0.25 * random.clouds(size / 10, size * 2)
    )
    stroma *= random.uniform(0.1, 0.9) * (1 - random.uniform(0, 0.8) * (labels > 0))
    stroma += random.maybe(0.3, 0.2, 0.8) * random.strands(20, size * 1.5, size / 12)

    def hue(*density: float) -> Plane:
        return (np.array(density) * np.exp(random.rng.normal(0, 0.25, 3))).astype(np.float32)

    blue, brown = hue(0.65, 0.85, 0.3), hue(0.3, 0.6, 0.85)
    counter = [hue(0.12, 0.9, 0.3), hue(0.4, 0.7, 0.25), 0.5 * brown][
        random.rng.choice(3, p=[0.5, 0.35, 0.15])
    ]
    positive = (random.per_label(labels, 0, 1) < random.maybe(0.2, 0.1, 0.8))[..., None]
    density = dye[..., None] * np.where(positive, brown, blue) + stroma[..., None] * counter
    image = np.exp(-blur(density, size * random.uniform(0.01, 0.06)))
    return Scene(
        image.mean(2, keepdims=True) if random.chance(0.15) else image, size, labels, faint=True
    )


def microbes(random: Random, size: float) -> Scene:
    """Rods and yeast, in fluorescence, phase contrast, bright field or DIC."""
    labels = scatter(random, size, "rod" if random.chance(0.5) else "round")
    distance = border_distance(labels)
    deep = depth(labels, distance)
    body = np.sqrt(deep * (2 - deep)) ** random.uniform(0.3, 1) * random.per_label(labels, 0.6, 1)
    inside = (labels > 0) * random.uniform(0, 0.15) * random.clouds(size / 12, size / 3)
    mode = random.rng.integers(5)
    if mode == 0:
        return Scene((body * (1 + inside))[..., None], size, labels, labels)
    if mode == 1:
        image = (
            random.uniform(0.3, 1) * blur(body, size * random.uniform(0.12, 0.4)) - body + inside
        )
    elif mode == 2:
        turn = random.uniform(0, 7)
        dy, dx = np.gradient(blur(body + inside, size * 0.03))
        image = (
            size / 6 * (np.cos(turn) * dx + np.sin(turn) * dy) + random.uniform(-0.15, 0.15) * body
        )
    else:  # a wall, with the fringes of defocus on either side
        signed = np.where(labels > 0, distance + 0.5, -distance - 0.5) / max(
            1, size * random.uniform(0.04, 0.09)
        )
        image = -np.exp(-0.35 * signed**2) * np.cos(1.3 * signed + random.uniform(-1.2, 1.2))
        image = (
            image * (1 if random.chance(0.75) else -1)
            + random.uniform(-0.3, 0.3) * body
            + 1.5 * inside
        )
    image = image + random.maybe(0.4, -0.8, 0.5) * random.spots(10 * 22 / size, size / 18)
    return Scene(
        (0.6 + 0.3 * image).astype(np.float32)[..., None], size, labels, labels, faint=True
    )


def adherent(random: Random, size: float) -> Scene:
    """Flat, long cells in phase contrast: darker than the dish, grainy, with broken halos."""
    labels = (
        stars(random, size)
        if random.chance(0.75)
        else scatter(random, size, "spread", random.uniform(0.05, 0.7))
    )
    if random.chance(0.4):
        rounded = scatter(random, size * random.uniform(0.4, 0.7), cover=0.01)
        labels = np.where(rounded > 0, rounded + labels.max(), labels)
    else:
        rounded = np.zeros_like(labels)
    deep = depth(labels, border_distance(labels))
    thin = random.uniform(0.15, 0.7)
    mass = (labels > 0) * (thin + (1 - thin) * deep) * random.per_label(labels, 0.5, 1.2)
    mass *= np.exp(random.uniform(0.15, 0.5) * random.field(size * 0.6))
    mass *= 1 - random.uniform(0.3, 0.9) * contacts(labels, size * 0.025)
    nucleus = step(deep - 0.7, 0.1)
    mass *= 1 - random.uniform(0, 0.4) * nucleus
    halo = blur(mass, size * random.log_uniform(0.03, 0.2)) * random.uniform(0.8, 1.1)
    image = halo - mass
    rim = np.maximum(blur(mass, size * 0.05) - 2 * mass, 0)
    thick = step(
        random.field(size * 0.7) + random.per_label(labels, -0.5, 0.5) + random.uniform(-1, 0.5),
        1.5,
    )
    image += thick * (random.uniform(0.8, 4) * rim - random.uniform(0, 0.5) * mass * (1 - deep))
    image -= (
        random.uniform(0, 0.25)
        * (labels > 0)
        * step(0.12 - deep, 0.2)
        * step(random.field(size / 3))
    )
    image += (
        random.uniform(0.05, 0.3) * deep * (1 - 0.7 * nucleus) * random.clouds(size / 40, size / 10)
    )
    image += (
        random.uniform(-1.0, 0.2)
        * step(deep - 0.35, 0.3)
        * random.spots(14 * (SIDE / size) ** 2, size / 45)
    )
    image += random.uniform(0.2, 1.2) * blur((rounded > 0) * (1.2 - deep), size * 0.03)
    image += random.maybe(0.6, -0.5, 0.3) * random.spots(20 * 22 / size, size / 40)
    image += random.maybe(0.5, 0, 0.3) * random.field(
        size * random.log_uniform(0.7, 3), random.uniform(6, 40)
    )
    image += random.maybe(0.6, 0.005, 0.035) * random.clouds(size / 8, size / 2)
    image += (
        random.maybe(0.4, 0.1, 0.3) * random.spots(4, size / 7) * (random.field(size / 14) - 0.7)
    )
    return Scene(
        (0.5 + 0.4 * image).astype(np.float32)[..., None], size, labels, labels, faint=True
    )


def blank(random: Random, size: float) -> Scene:
    """An empty field: at most uneven light, and what the camera adds."""
    light = 0.5 + random.maybe(0.6, 0, 0.1) * random.field(random.log_uniform(70, 400))
    nothing = np.zeros((SIDE, SIDE), np.int32)
    return Scene(
        np.dstack([light] * int(random.rng.choice([1, 1, 1, 2, 3]))),
        size,
        nothing,
        nothing,
        is_tissue=True,
    )
