"""Scenes of cells or grains that fill the field."""

from __future__ import annotations

import numpy as np

from .objects import chromatin
from .scene import Scene, typical_size
from .shapes import border_distance, depth, files, fused, mosaic
from .textures import SIDE, Labels, Plane, Random, blur, step


def wall(distance: Plane, width: Plane | float) -> Plane:
    return np.exp(-0.5 * np.minimum((distance + 0.3) / width, 8) ** 2).astype(np.float32)


def wall_strength(random: Random, labels: Labels, size: float, unevenness: float) -> Plane:
    """Varies from wall to wall and along each, with gaps."""
    own = blur(random.per_label(labels, -1, 1), 1.2)
    strength = np.exp(
        unevenness * (own + 0.6 * random.field(size * 0.7) + 0.5 * random.field(size / 8))
    )
    return strength * (
        1
        - random.maybe(0.45, 0.4, 1)
        * step(random.field(size / 3.5) - random.uniform(0.9, 1.7), 0.6)
    )


def membranes(random: Random, size: float) -> Scene:
    """Bright or dark walls, from hairlines to thick smears, alone or with a channel for nuclei."""
    if random.chance(0.13):
        labels = files(random, size)
    elif random.chance(0.05):  # lobed, like pavement cells
        labels = mosaic(random, size, 0.3, 0.1, random.uniform(0.04, 0.08))
    else:
        labels = mosaic(
            random,
            size,
            random.log_uniform(0.05, 0.45),
            random.maybe(0.8, 0, 0.13),
            random.maybe(0.4, 0, 0.025),
        )
    if random.chance(0.15):  # the tissue ends inside the field
        count = np.maximum(np.bincount(labels.ravel()), 1)
        height = np.bincount(labels.ravel(), random.field(max(130, 6 * size)).ravel()) / count
        labels = labels * (height > np.quantile(height, random.uniform(0.25, 0.6)))[labels]
    distance = border_distance(labels)
    deep, cells, per_field = depth(labels, distance), labels > 0, (SIDE / size) ** 2
    width = max(0.35, size * random.log_uniform(0.012, 0.09)) * np.exp(
        random.uniform(0, 0.35) * random.field(size)
    )
    walls = wall(distance, width)
    walls *= wall_strength(random, labels, size, random.log_uniform(0.08, 0.7)) / max(
        walls.max(), 0.1
    )
    if random.chance(0.3):  # junctions: dotted, brighter along one axis and where three cells meet
        slope = np.abs(np.gradient(blur(distance, 1.0)))
        facing = blur(slope[0], 1.5) / (blur(slope[0] + slope[1], 1.5) + 1e-3)
        walls *= np.exp(
            random.uniform(0.1, 0.6) * random.field(size / 12) - random.uniform(0, 1.3) * facing
        )
        walls *= 1 + random.uniform(0, 2) * np.exp(
            -((blur(distance, size * 0.1) / (size * 0.06)) ** 2)
        )
    if random.chance(0.25):  # walls that lie aslant in the section
        walls += (
            random.uniform(0.2, 0.7)
            * wall(distance, size * 0.18)
            * step(random.field(size * 1.3) - 0.8)
        )
    inside = random.maybe(0.6, 0, 0.5) * random.per_label(labels, 0, 1) ** random.log_uniform(1, 5)
    inside = (inside + random.maybe(0.7, 0, 0.3)) * np.exp(
        random.uniform(0, 0.45) * random.clouds(size / 16, size / 2)
    )
    core = blur(deep, size * 0.07) > random.uniform(0.35, 0.62)
    inside *= 1 - random.maybe(0.3, 0.2, 1) * blur(core.astype(np.float32), size * 0.03)
    if random.chance(0.4):
        inside += random.log_uniform(0.2, 1.5) * random.spots(
            per_field * random.log_uniform(0.3, 8), size * random.uniform(0.02, 0.07)
        )
    if random.chance(0.15):
        inside += random.uniform(0.1, 0.4) * random.strands(per_field, size * 0.4, size / 25)
    image = (
        walls
        + inside * cells
        + random.maybe(0.5, 0, 1) * blur(walls, size * random.uniform(0.1, 0.6))
    )
    size = typical_size(labels, size)
    if random.chance(0.18):
        nuclei = labels * core * (random.per_label(labels, 0, 1) > random.uniform(0, 0.35))
        stain = chromatin(random, nuclei, size * 0.55)
        if random.chance(0.15):
            return Scene(
                (image + random.uniform(0.3, 1) * stain)[..., None],
                size,
                cells=labels,
                is_tissue=True,
            )
        return Scene(
            np.dstack([image, stain + random.maybe(0.3, 0, 0.1) * image]),
            size,
            nuclei,
            labels,
            is_tissue=True,
        )
    if random.chance(0.35):
        image = np.exp(-image * random.uniform(0.3, 1.5))
        if random.chance(0.35):  # lit from one side
            image += random.uniform(-1.5, 1.5) * np.gradient(blur(image, size * 0.05), axis=0)
    return Scene(image[..., None], size, cells=labels, is_tissue=True)


def electron(random: Random, size: float) -> Scene:
    """Sections of neuropil: dark membranes, profiles of all sizes, vesicles and mitochondria."""
    labels = mosaic(
        random, size, random.uniform(0.35, 0.9), random.uniform(0.06, 0.24), random.uniform(0, 0.03)
    )
    labels = fused(random, labels, random.uniform(0.01, 0.1))
    distance = border_distance(labels)
    per_field, unit = (
        (SIDE / size) ** 2,
        size * random.log_uniform(0.028, 0.075),
    )  # half a membrane's width
    rounded = blur(distance, size * 0.07) * random.uniform(
        0, 0.6
    )  # opens the gaps where three cells meet
    width = unit * np.exp(random.uniform(0.1, 0.4) * random.field(size * 0.7))
    walls = wall(distance, np.maximum(width + np.maximum(0.5 * unit - rounded, 0), 0.4))
    walls *= np.minimum(wall_strength(random, labels, size, random.uniform(0.1, 0.35)), 1.4)
    smeared = step(random.field(size) - random.uniform(0.5, 1.6))
    walls += smeared * (1.2 * blur(walls, unit * 2.5) - walls)
    dark = random.per_label(labels, 0, random.uniform(0.1, 0.3)) + random.maybe(0.5, 0.2, 0.5) * (
        random.per_label(labels, 0, 1) > 0.93
    )
    granular = 1 + 2 * (random.per_label(labels, 0, 1) > 0.85)  # glia, full of ribosomes
    dark += random.uniform(0.03, 0.17) * granular * random.clouds(unit * 1.1, unit * 4)
    clear = step(distance - 1.5 * unit, 2 * unit)
    crowded = step(random.per_label(labels, -1.5, 1) + 0.6 * random.field(size))
    radius = unit * random.uniform(1.1, 2.2)
    vesicles = random.spots(
        (SIDE / radius) ** 2 * random.uniform(0.03, 0.16), radius, rings=random.chance(0.7)
    )
    clutter = random.uniform(0.2, 0.65) * crowded * vesicles
    clutter += random.uniform(0.3, 0.9) * random.spots(
        per_field * random.log_uniform(0.5, 6), unit * random.uniform(0.7, 1.6)
    )
    clutter += random.uniform(0.2, 0.8) * random.strands(
        per_field * random.uniform(0, 1), size * 0.4, unit * 1.3
    )
    clutter += random.uniform(0.3, 0.8) * random.spots(
        per_field * random.uniform(0, 0.5), unit * 3.2, rings=True
    )
    # Mitochondria lie inside the larger profiles, often right against the membrane.
    room = np.minimum(blur(distance, unit) - unit * random.uniform(1.5, 4), size * 0.3) / size
    shape = np.minimum(
        room * 8,
        random.field(size * random.uniform(0.8, 1.5), random.uniform(1, 1.6))
        - random.uniform(0, 0.9),
    )
    body = blur(
        (blur((shape > 0).astype(np.float32), size * 0.09) > 0.55).astype(np.float32), unit * 0.7
    )
    cristae = random.uniform(0.3, 0.85) + random.uniform(0.05, 0.2) * random.field(
        unit * 1.6, random.log_uniform(1, 5)
    )
    organelles = body * cristae + random.uniform(0.3, 2.2) * body * (1 - body)
    dark += clear * clutter * (1 - body) + organelles
    image = np.exp(-random.uniform(0.6, 1.8) * np.maximum(dark + 0.3 * walls, 0.2 * dark + walls))
    image = 1 - image if random.chance(0.08) else image
    return Scene(
        image.astype(np.float32)[..., None],
        typical_size(labels, size),
        cells=labels,
        is_tissue=True,
        faint=True,
    )


def grains(random: Random, size: float) -> Scene:
    """Regions told apart by colour or shade, with ragged borders, scratches and pits."""
    labels = mosaic(
        random,
        size,
        random.uniform(0.15, 0.9),
        random.uniform(0.02, 0.22),
        random.maybe(0.8, 0.01, 0.07),
    )
    parts, labels = labels, fused(random, labels, random.uniform(0.01, 0.22))
    tones = (
        random.per_label(labels, -1, 1),
        random.per_label(labels, -1, 1),
        random.per_label(labels, -1, 1),
    )
    mottle = random.uniform(0.03, 0.33)
    image = np.zeros((SIDE, SIDE, 3), np.float32) + random.rng.uniform(0.3, 0.7, 3).astype(
        np.float32
    )
    for tone, reach in zip(
        tones, (0.2, random.log_uniform(0.03, 0.2), random.log_uniform(0.01, 0.12)), strict=True
    ):
        axis = random.white((3,)) + random.maybe(0.6, 0.5, 1.5)
        patches = random.clouds(size / 10, size * 1.5) + 0.7 * blur(
            random.per_label(parts, -1, 1), size * 0.08
        )
        patches += random.maybe(0.5, 0, 0.6) * np.tanh(
            3 * random.field(size / 3, random.log_uniform(1, 4))
        )
        shade = tone + mottle * patches * random.per_label(labels, 0.3, 1.3)
        image += reach * shade[..., None] * axis / np.linalg.norm(axis)
    for _ in range(2):
        striped = random.per_label(labels, 0, 1) > 0.6
        image *= 1 + (random.maybe(0.6, 0, 0.05) * striped * random.field(size / 12, 7))[..., None]
    marks = random.maybe(0.7, 0.1, 0.6) * random.spots(
        (SIDE / size) ** 2 * random.log_uniform(0.2, 3), size / 25
    )
    marks += random.maybe(0.4, 0, 0.15) * random.strands(6, size * 3, 1)
    marks += (
        random.maybe(0.3, 0, 0.5)
        * wall(border_distance(labels), size / 25)
        * step(random.field(size) + 0.5, 2)
    )
    image = blur(image * (1 - np.minimum(marks, 0.9))[..., None], size * random.uniform(0.01, 0.07))
    image += step(random.field(size) - random.uniform(0, 1.5)).reshape(SIDE, SIDE, 1) * (
        blur(image, size * 0.12) - image
    )
    image = image[..., :1] if random.chance(0.15) else image
    return Scene(image, typical_size(labels, size), cells=labels, is_tissue=True, faint=True)
