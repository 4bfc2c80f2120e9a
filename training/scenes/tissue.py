"""Cells with bright or dark walls that fill the field."""

import numpy as np

from napari_epartition.learning.targets import depth

from .geometry import border_distance, cell_means
from .nuclei import chromatin
from .scene import Scene, typical_size
from .shapes import mosaic, rows
from .textures import SIDE, Labels, Plane, Random, blur, step


def wall(distance: Plane, width: Plane | float) -> Plane:
    return np.exp(-0.5 * np.minimum((distance + 0.3) / width, 8) ** 2).astype(np.float32)


def wall_strength(random: Random, labels: Labels, size: float, unevenness: float) -> Plane:
    """Varies from wall to wall and along each, with gaps."""
    by_cell = blur(random.per_label(labels, -1, 1), 1.2)
    variation = by_cell + 0.6 * random.field(size * 0.7) + 0.5 * random.field(size / 8)
    gap_depth = random.maybe(0.45, 0.4, 1)
    gaps = step(random.field(size / 3.5) - random.uniform(0.9, 1.7), 0.6)
    return np.exp(unevenness * variation) * (1 - gap_depth * gaps)


def _cells(random: Random, size: float) -> Labels:
    if random.chance(0.13):
        labels = rows(random, size)
    elif random.chance(0.05):  # lobed, like pavement cells
        labels = mosaic(random, size, 0.3, 0.1, random.uniform(0.04, 0.08))
    else:
        variety = random.log_uniform(0.05, 0.45)
        warp = random.maybe(0.8, 0, 0.13)
        labels = mosaic(random, size, variety, warp, random.maybe(0.4, 0, 0.025))
    if random.chance(0.15):  # the tissue ends inside the field
        height = cell_means(labels, random.field(max(130, 6 * size)))
        labels = labels * (height > np.quantile(height, random.uniform(0.25, 0.6)))[labels]
    return labels


def _walls(random: Random, labels: Labels, distance: Plane, size: float) -> Plane:
    width = max(0.35, size * random.log_uniform(0.012, 0.09))
    walls = wall(distance, width * np.exp(random.uniform(0, 0.35) * random.field(size)))
    strength = wall_strength(random, labels, size, random.log_uniform(0.08, 0.7))
    walls *= strength / max(walls.max(), 0.1)
    if random.chance(0.3):  # junctions: dotted, brighter along one axis and where three cells meet
        down, across = np.abs(np.gradient(blur(distance, 1.0)))
        facing_down = blur(down, 1.5) / (blur(down + across, 1.5) + 1e-3)
        dots = random.uniform(0.1, 0.6) * random.field(size / 12)
        walls *= np.exp(dots - random.uniform(0, 1.3) * facing_down)
        corners = np.exp(-((blur(distance, size * 0.1) / (size * 0.06)) ** 2))
        walls *= 1 + random.uniform(0, 2) * corners
    if random.chance(0.25):  # walls that lie aslant in the section
        smear = random.uniform(0.2, 0.7) * wall(distance, size * 0.18)
        walls += smear * step(random.field(size * 1.3) - 0.8)
    return walls


def membranes(random: Random, size: float) -> Scene:
    """From hairlines to thick smears, alone or with a channel for nuclei."""
    labels = _cells(random, size)
    distance = border_distance(labels)
    walls = _walls(random, labels, distance, size)

    per_field = (SIDE / size) ** 2
    inside = random.maybe(0.6, 0, 0.5) * random.per_label(labels, 0, 1) ** random.log_uniform(1, 5)
    inside += random.maybe(0.7, 0, 0.3)
    inside *= np.exp(random.uniform(0, 0.45) * random.clouds(size / 16, size / 2))
    in_nucleus = blur(depth(labels, distance), size * 0.07) > random.uniform(0.35, 0.62)
    inside *= 1 - random.maybe(0.3, 0.2, 1) * blur(in_nucleus.astype(np.float32), size * 0.03)
    if random.chance(0.4):
        brightness = random.log_uniform(0.2, 1.5)
        count = per_field * random.log_uniform(0.3, 8)
        inside += brightness * random.spots(count, size * random.uniform(0.02, 0.07))
    if random.chance(0.15):
        inside += random.uniform(0.1, 0.4) * random.strands(per_field, size * 0.4, size / 25)
    haze = random.maybe(0.5, 0, 1) * blur(walls, size * random.uniform(0.1, 0.6))
    image = walls + inside * (labels > 0) + haze

    size = typical_size(labels, size)
    if random.chance(0.18):
        has_nucleus = random.per_label(labels, 0, 1) > random.uniform(0, 0.35)
        nuclei = labels * in_nucleus * has_nucleus
        stain = chromatin(random, nuclei, size * 0.55)
        if not random.chance(0.15):
            stain = stain + random.maybe(0.3, 0, 0.1) * image
            return Scene(np.dstack([image, stain]), size, nuclei, labels, is_tissue=True)
        image = image + random.uniform(0.3, 1) * stain  # both in one channel
    elif random.chance(0.35):  # dark on bright
        image = np.exp(-image * random.uniform(0.3, 1.5))
        if random.chance(0.35):  # lit from one side
            image += random.uniform(-1.5, 1.5) * np.gradient(blur(image, size * 0.05), axis=0)
    return Scene(image[..., None], size, cells=labels, is_tissue=True)
