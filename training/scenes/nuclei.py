"""Nuclei: fluorescent, in optical sections, and in stained tissue."""

import numpy as np

from napari_epartition.learning.targets import depth

from .geometry import border_distance, contacts
from .scene import Scene
from .shapes import scatter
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
        count = per_field * random.uniform(1, 4)
        nucleoli = random.spots(count, size * random.uniform(0.06, 0.14))
        stain *= 1 - random.uniform(0.3, 0.95) * nucleoli * step(deep - 0.3, 0.3)
    if random.chance(0.3):
        gain = random.log_uniform(0.3, 3)
        count = per_field * random.log_uniform(1, 14)
        stain *= 1 + gain * random.spots(count, size * random.uniform(0.025, 0.1))
    if random.chance(0.2):
        rim = np.exp(-((distance / (size * random.uniform(0.05, 0.14))) ** 2))
        stain *= 1 + random.uniform(0.3, 2) * rim * random.per_label(labels, 0, 1)
    if random.chance(0.25):
        is_dividing = random.per_label(labels, 0, 1) > 0.9
        gain = random.uniform(0.5, 2)
        chromosomes = step(random.field(size / 7, 2) + 2.5 * deep - 0.5)
        stain *= 1 + is_dividing * gain * chromosomes
    seams = contacts(labels, max(0.6, size * random.uniform(0.02, 0.06)))
    darker = random.maybe(0.75, 0, 0.6)
    brighter = random.maybe(0.12, 0.3, 0.9)  # where nuclei overlap
    return stain * (1 - (darker - brighter) * seams)


def surroundings(random: Random, stain: Plane, size: float) -> Plane:
    """What glows but is no object: haze, cytoplasm, nuclei out of focus, fibres and dust."""
    level = float(np.percentile(stain[stain > 0], 25)) if stain.any() else 1.0
    glow = random.maybe(0.6, 0, 0.7) * blur(stain, size * random.log_uniform(0.15, 1))
    if random.chance(0.3):
        near = np.minimum(blur((stain > 0).astype(np.float32), size * 0.45) * 3, 1)
        cytoplasm = step(near + 0.2 * random.field(size * 0.8) - 0.45, random.uniform(0.1, 0.7))
        cytoplasm *= level * random.uniform(0.05, 0.35)
        glow += cytoplasm * np.exp(0.25 * random.clouds(size / 12, size))
    if random.chance(0.25):
        ghosts = random.spots((SIDE / size) ** 2 * random.uniform(0.05, 0.6), size * 0.45)
        glow += level * random.uniform(0.1, 0.45) * blur(ghosts, size * random.uniform(0.15, 0.3))
    if random.chance(0.3):
        glow += level * random.uniform(0.02, 0.12) * (2 + random.clouds(size / 3, size * 4))
    if random.chance(0.12):
        glow += level * random.uniform(0.1, 0.4) * random.strands(8, size * 2, size / 14)
    if random.chance(0.3):
        brightness = level * random.log_uniform(0.2, 2)
        count = random.log_uniform(2, 40) * 22 / size
        glow += brightness * random.spots(count, size * random.uniform(0.02, 0.06))
    return glow


def fluorescent(random: Random, size: float) -> Scene:
    labels = scatter(random, size)
    stain = chromatin(random, labels, size)
    image = stain + surroundings(random, stain, size)
    defocused = blur(image, size * random.uniform(0.05, 0.11))
    if random.chance(0.2):
        image = defocused
    elif random.chance(0.25):
        image = image + (defocused - image) * step(random.field(size * 2))
    if random.chance(0.1):  # dark on bright
        image = np.exp(-image * random.uniform(0.5, 2))
    elif random.chance(0.12):  # a second marker, in some nuclei or around them
        marker = stain * random.per_label(labels, 0, 1) ** 3 + surroundings(random, stain, size)
        return Scene(np.dstack([image, marker]), size, labels)
    return Scene(image[..., None], size, labels)


def optical_section(random: Random, size: float) -> Scene:
    """Nuclei that are cut at all heights and blurred, with light from other planes."""
    labels = scatter(random, size * 1.15, cover=random.uniform(0.3, 1.5))
    deep = depth(labels, border_distance(labels))
    softness = random.log_uniform(0.05, 0.2)  # of the diameter
    # In radii: how far each pixel lies inside a ball whose centre is above or below the plane.
    inside = 1 - np.hypot(1 - deep, random.per_label(labels, 0, 1.25))
    stain = (labels > 0) * step(inside, softness * 5)
    stain *= np.exp(random.per_label(labels, -random.uniform(0.2, 1.2), 0))
    stain *= np.exp(random.uniform(0, 0.25) * random.clouds(size / 10, size / 2))
    image = blur(stain, size * softness * 0.75) + random.uniform(0, 0.8) * blur(stain, size * 0.6)
    ghosts = random.spots((SIDE / size) ** 2 * random.uniform(0, 0.8), size * 0.4)
    image += random.uniform(0, 0.25) * blur(ghosts, size * 0.25) + random.uniform(0, 0.3)
    return Scene(image[..., None], size, labels * (inside > 0))


def _stroma(random: Random, labels: Labels, size: float) -> Plane:
    """The density of the counterstain: fibrous tissue with gaps."""
    near = blur((labels > 0).astype(np.float32), size * 0.4)
    height = random.clouds(size / 2, size * 4) + 5 * near + random.uniform(-1.8, 1.5)
    stroma = step(height, random.uniform(0.2, 1.2))
    fibres = random.field(size / random.uniform(3, 10), random.log_uniform(1, 8))
    stroma *= np.exp(random.uniform(0.05, 0.4) * fibres + 0.25 * random.clouds(size / 10, size * 2))
    stroma *= random.uniform(0.1, 0.9) * (1 - random.uniform(0, 0.8) * (labels > 0))
    return stroma + random.maybe(0.3, 0.2, 0.8) * random.strands(20, size * 1.5, size / 12)


def stained(random: Random, size: float) -> Scene:
    """Haematoxylin with eosin or DAB, or Giemsa, by the Beer-Lambert law."""
    labels = scatter(random, size, cover=random.uniform(0.05, 0.7))
    dye = chromatin(random, labels, size)
    dye = (dye / max(dye.max(), 1e-6)) ** random.uniform(0.4, 0.9) * random.uniform(0.9, 2.6)
    stroma = _stroma(random, labels, size)

    def absorbing(*red_green_blue: float) -> Plane:
        return (np.array(red_green_blue) * np.exp(random.rng.normal(0, 0.25, 3))).astype(np.float32)

    blue = absorbing(0.65, 0.85, 0.3)
    brown = absorbing(0.3, 0.6, 0.85)
    counterstains = [absorbing(0.12, 0.9, 0.3), absorbing(0.4, 0.7, 0.25), 0.5 * brown]
    counterstain = counterstains[random.rng.choice(3, p=[0.5, 0.35, 0.15])]
    is_positive = random.per_label(labels, 0, 1) < random.maybe(0.2, 0.1, 0.8)
    density = dye[..., None] * np.where(is_positive[..., None], brown, blue)
    density += stroma[..., None] * counterstain
    image = np.exp(-blur(density, size * random.uniform(0.01, 0.06)))
    if random.chance(0.15):
        image = image.mean(2, keepdims=True)
    return Scene(image, size, labels, faint=True)
