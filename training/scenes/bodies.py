"""Whole cells by a stain in their bodies or on their surfaces, often beside their nuclei."""

import numpy as np
from scipy import ndimage

from napari_epartition.learning.targets import depth

from .geometry import (
    beside,
    border_distance,
    contacts,
    islands,
)
from .nuclei import chromatin
from .scene import Scene, typical_size
from .shapes import mosaic, scatter, stars
from .textures import SIDE, Labels, Plane, Random, blur, step


def _outlines(random: Random, size: float) -> Labels:
    """From sparse and stretched to confluent."""
    if random.chance(0.2):
        return stars(random, size)
    if random.chance(0.5):
        form = "spread" if random.chance(0.6) else "round"
        return scatter(random, size, form, random.uniform(0.1, 1.6))
    variety = random.log_uniform(0.1, 0.4)
    labels = mosaic(random, size, variety, random.uniform(0.04, 0.2), random.maybe(0.7, 0, 0.04))
    labels = islands(random, labels, size * random.log_uniform(0.7, 4), random.uniform(0.4, 1))
    covered = blur((labels > 0).astype(np.float32), size * random.uniform(0.03, 0.15))
    return labels * (covered > 0.55)


def _if_sparse(cells: Labels) -> Labels | None:
    """Confluent cells would teach the objects head that haze between nuclei is foreground."""
    return cells if np.mean(cells > 0) < 0.5 else None


def _nuclei_in(random: Random, cells: Labels, ratio: float) -> tuple[Labels, Plane]:
    """An elliptic nucleus deep in each cell, and a map that falls from 1 away from it."""
    distance = border_distance(cells)
    deep = depth(cells, distance)
    nuclei = np.zeros_like(cells)
    nearness = np.ones(cells.shape, np.float32)
    for label, box in enumerate(ndimage.find_objects(cells), 1):
        if box is None:
            continue
        y, x = np.nonzero(cells[box] == label)
        radius = ratio * np.sqrt(len(y) / np.pi) * np.exp(random.rng.normal(0, 0.1))
        places = x + 1j * y
        centre = np.average(places, weights=deep[box][y, x] ** 4 + 1e-6)
        centre += complex(*random.rng.normal(0, 0.2 * radius, 2))
        long_axis = np.angle(np.mean((places - places.mean()) ** 2)) / 2
        turned = (places - centre) * np.exp(-1j * (long_axis + random.rng.normal(0, 0.4)))
        stretch = random.log_uniform(1, 1.7) ** 0.5
        extent = np.hypot(turned.real / stretch, turned.imag * stretch) / radius
        nuclei[box][y, x] = label * ((extent < 1) & (distance[box][y, x] > 0.5))
        nearness[box][y, x] = np.exp(-2 * ratio * np.maximum(extent - 1, 0))
    return nuclei, nearness


def _body_stain(
    random: Random, cells: Labels, nuclei: Labels, nearness: Plane, size: float
) -> Plane:
    distance = border_distance(cells)
    thickness = depth(cells, distance) if random.chance(0.5) else nearness
    at_rim = random.log_uniform(0.15, 0.9)
    body = (cells > 0) * (at_rim + (1 - at_rim) * thickness)
    body *= np.exp(random.per_label(cells, -random.log_uniform(0.15, 1.6), 0))
    body *= np.exp(random.uniform(0.03, 0.3) * random.clouds(size / 20, size / 3))
    if random.chance(0.5):  # fibres, which run another way in each cell
        directions = [random.field(max(size / 22, 1), 9) for _ in range(3)]
        fibres = np.choose(random.per_label(cells, 0, 2.99).astype(int), directions)
        body *= np.exp(random.uniform(0.1, 0.6) * fibres)
    vesicles = random.spots(random.log_uniform(5, 40) * (SIDE / size) ** 2, size / 35)
    body *= 1 + random.maybe(0.3, 0.3, 3) * nearness * vesicles
    patches = random.field(size / 2)
    if random.chance(0.35):
        cortex = np.exp(-((distance / max(0.7, size * 0.04)) ** 2))
        body *= 1 + random.uniform(0.3, 2.5) * cortex * step(patches + 0.7, 2)
    else:
        seams = contacts(cells, max(0.6, size * random.uniform(0.015, 0.06)))
        body *= 1 - random.uniform(0, 0.7) * seams * step(patches + 1, 2)
    in_nucleus = blur((nuclei > 0).astype(np.float32), max(0.5, size * 0.025))
    body = (body * (1 - random.uniform(-0.6, 0.9) * in_nucleus)).astype(np.float32)
    return body + random.uniform(0, 0.3) * blur(body, size / 2)


def cultured(random: Random, size: float) -> Scene:
    """Cells in a dish, with one or two stains of the body, and mostly a stain of the nuclei."""
    cells = _outlines(random, size)
    ratio = random.uniform(0.35, 0.75)
    nuclei, nearness = _nuclei_in(random, cells, ratio)
    body = _body_stain(random, cells, nuclei, nearness, size)
    size = typical_size(cells, size)
    if random.chance(0.3):
        return Scene(body[..., None], size, _if_sparse(cells), cells)
    channels = [body, chromatin(random, nuclei, size * ratio) + random.maybe(0.3, 0, 0.1) * body]
    if random.chance(0.3):
        channels.append(_body_stain(random, cells, nuclei, nearness, size))
    return Scene(np.dstack(channels).astype(np.float32), size, nuclei, cells)


def _surface_stain(random: Random, cells: Labels, size: float) -> Plane:
    """A patchy rim, from bright to hardly there."""
    distance = border_distance(cells)
    width = size * random.uniform(0.06, 0.16)
    rim = np.exp(-(((distance - random.uniform(0, 1) * width) / width) ** 2))
    rim *= np.exp(random.uniform(0.2, 0.6) * random.clouds(size / 8, size / 1.5))
    stain = (cells > 0) * (rim + random.per_label(cells, 0.05, random.uniform(0.2, 0.9)))
    stain *= np.exp(random.per_label(cells, -random.uniform(0.7, 2.8), 0))
    return blur(stain.astype(np.float32), size * random.uniform(0.02, 0.07))


def surface_marked(random: Random, size: float) -> Scene:
    """Cells in a section that carry a marker on their surface, among debris and glow."""
    form = "spread" if random.chance(0.25) else "round"
    cells = scatter(random, size, form, random.uniform(0.1, 1.3))
    stain = _surface_stain(random, cells, size)
    stain += random.uniform(0, 0.4) * blur(stain, size * 0.3)
    debris = random.spots((SIDE / size) ** 2 * random.uniform(0, 1.5), size * 0.09)
    stain += random.log_uniform(0.03, 0.3) * debris
    stain += random.uniform(0, 0.02) * (2 + random.clouds(size / 4, size * 2))
    return Scene(stain[..., None].astype(np.float32), size, cells, cells, most_noise=0.06)


def multiplexed(random: Random, size: float) -> Scene:
    """A section with a nuclear stain, in which only some cells have a marker.

    The others are little more than their nuclei.
    """
    large_size = size * random.uniform(1, 2.2)
    large = mosaic(random, large_size, random.uniform(0.1, 0.3), random.uniform(0.03, 0.12))
    large = islands(random, large, large_size * random.uniform(1, 4), random.uniform(0.15, 0.7))
    small = scatter(random, size * random.uniform(0.65, 1), cover=random.uniform(0.3, 1.4))
    cells = beside(large, small)
    small = cells * (large == 0)
    nuclei, nearness = _nuclei_in(random, large, random.uniform(0.5, 0.8))
    marker = _body_stain(random, large, nuclei, nearness, large_size)
    if random.chance(0.4):
        marker = _surface_stain(random, large, large_size)
    marker += random.maybe(0.5, 0.2, 1) * _surface_stain(random, small, size)
    marker += random.uniform(0, 0.04) * (2 + random.clouds(size / 4, size * 2))
    nuclei += small * (border_distance(small) >= size * random.uniform(0, 0.07))
    image = np.dstack([marker, chromatin(random, nuclei, size)]).astype(np.float32)
    image = blur(image, size * random.uniform(0.02, 0.07))
    return Scene(image, typical_size(cells, size), nuclei, cells)


def quantitative_phase(random: Random, size: float) -> Scene:
    """Brightness is mass: a dome around the nucleus, in a wide and very thin skirt."""
    cells = _outlines(random, size)
    nuclei, nearness = _nuclei_in(random, cells, random.uniform(0.35, 0.6))
    deep = depth(cells, border_distance(cells))
    dome = blur(nearness ** random.uniform(1.5, 4) * np.sqrt(deep), size * 0.06)
    is_rounded = random.per_label(cells, 0, 1) > random.uniform(0.7, 1.1)
    dome = np.where(is_rounded, 2 * np.sqrt(deep * (2 - deep)), dome)
    skirt = random.log_uniform(0.04, 0.2) * np.exp(0.4 * random.field(size / 4))
    mass = (cells > 0) * (skirt + dome * random.per_label(cells, 0.4, 1))
    mass *= np.exp(random.uniform(0.03, 0.15) * random.clouds(size / 20, size / 4))
    mass += 0.3 * (nuclei > 0) * random.spots(6 * (SIDE / size) ** 2, size / 22)
    mass += 0.1 + random.uniform(0, 0.012) * random.clouds(size / 4, size * 3)
    image = mass[..., None].astype(np.float32)
    return Scene(image, typical_size(cells, size), _if_sparse(cells), cells, most_noise=0.025)
