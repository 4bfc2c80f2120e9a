"""Scenes of cells or grains that fill the field."""

from __future__ import annotations

import numpy as np

from .objects import chromatin
from .scene import Scene, typical_size
from .shapes import border_distance, depth, files, fused, mosaic
from .textures import SIDE, Dice, Labels, Plane, blur, step


def _wall(distance: Plane, width: Plane | float) -> Plane:
    return np.exp(-0.5 * np.minimum((distance + 0.3) / width, 8) ** 2).astype(np.float32)


def _wall_strength(dice: Dice, labels: Labels, size: float, unevenness: float) -> Plane:
    """Varies from wall to wall and along each, with gaps."""
    own = blur(dice.each(labels, -1, 1), 1.2)
    strength = np.exp(
        unevenness * (own + 0.6 * dice.field(size * 0.7) + 0.5 * dice.field(size / 8))
    )
    return strength * (
        1 - dice.maybe(0.45, 0.4, 1) * step(dice.field(size / 3.5) - dice.even(0.9, 1.7), 0.6)
    )


def membranes(dice: Dice, size: float) -> Scene:
    """Bright or dark walls, from hairlines to thick smears, alone or with a channel for nuclei."""
    if dice.chance(0.13):
        labels = files(dice, size)
    elif dice.chance(0.05):  # lobed, like pavement cells
        labels = mosaic(dice, size, 0.3, 0.1, dice.even(0.04, 0.08))
    else:
        labels = mosaic(
            dice, size, dice.log(0.05, 0.45), dice.maybe(0.8, 0, 0.13), dice.maybe(0.4, 0, 0.025)
        )
    if dice.chance(0.15):  # the tissue ends inside the field
        count = np.maximum(np.bincount(labels.ravel()), 1)
        height = np.bincount(labels.ravel(), dice.field(max(130, 6 * size)).ravel()) / count
        labels = labels * (height > np.quantile(height, dice.even(0.25, 0.6)))[labels]
    distance = border_distance(labels)
    deep, cells, per_field = depth(labels, distance), labels > 0, (SIDE / size) ** 2
    width = max(0.35, size * dice.log(0.012, 0.09)) * np.exp(dice.even(0, 0.35) * dice.field(size))
    walls = _wall(distance, width)
    walls *= _wall_strength(dice, labels, size, dice.log(0.08, 0.7)) / max(walls.max(), 0.1)
    if dice.chance(0.3):  # junctions: dotted, brighter along one axis and where three cells meet
        slope = np.abs(np.gradient(blur(distance, 1.0)))
        facing = blur(slope[0], 1.5) / (blur(slope[0] + slope[1], 1.5) + 1e-3)
        walls *= np.exp(dice.even(0.1, 0.6) * dice.field(size / 12) - dice.even(0, 1.3) * facing)
        walls *= 1 + dice.even(0, 2) * np.exp(-((blur(distance, size * 0.1) / (size * 0.06)) ** 2))
    if dice.chance(0.25):  # walls that lie aslant in the section
        walls += (
            dice.even(0.2, 0.7) * _wall(distance, size * 0.18) * step(dice.field(size * 1.3) - 0.8)
        )
    inside = dice.maybe(0.6, 0, 0.5) * dice.each(labels, 0, 1) ** dice.log(1, 5)
    inside = (inside + dice.maybe(0.7, 0, 0.3)) * np.exp(
        dice.even(0, 0.45) * dice.clouds(size / 16, size / 2)
    )
    core = blur(deep, size * 0.07) > dice.even(0.35, 0.62)
    inside *= 1 - dice.maybe(0.3, 0.2, 1) * blur(core.astype(np.float32), size * 0.03)
    if dice.chance(0.4):
        inside += dice.log(0.2, 1.5) * dice.spots(
            per_field * dice.log(0.3, 8), size * dice.even(0.02, 0.07)
        )
    if dice.chance(0.15):
        inside += dice.even(0.1, 0.4) * dice.strands(per_field, size * 0.4, size / 25)
    image = walls + inside * cells + dice.maybe(0.5, 0, 1) * blur(walls, size * dice.even(0.1, 0.6))
    size = typical_size(labels, size)
    if dice.chance(0.18):
        nuclei = labels * core * (dice.each(labels, 0, 1) > dice.even(0, 0.35))
        stain = chromatin(dice, nuclei, size * 0.55)
        if dice.chance(0.15):
            return Scene((image + dice.even(0.3, 1) * stain)[..., None], size, tissue=labels)
        return Scene(
            np.dstack([image, stain + dice.maybe(0.3, 0, 0.1) * image]), size, nuclei, labels
        )
    if dice.chance(0.35):
        image = np.exp(-image * dice.even(0.3, 1.5))
        if dice.chance(0.35):  # lit from one side
            image += dice.even(-1.5, 1.5) * np.gradient(blur(image, size * 0.05), axis=0)
    return Scene(image[..., None], size, tissue=labels)


def electron(dice: Dice, size: float) -> Scene:
    """Sections of neuropil: dark membranes, profiles of all sizes, vesicles and mitochondria."""
    labels = mosaic(dice, size, dice.even(0.35, 0.9), dice.even(0.06, 0.24), dice.even(0, 0.03))
    labels = fused(dice, labels, dice.even(0.01, 0.1))
    distance = border_distance(labels)
    per_field, unit = (SIDE / size) ** 2, size * dice.log(0.028, 0.075)  # half a membrane's width
    rounded = blur(distance, size * 0.07) * dice.even(
        0, 0.6
    )  # opens the gaps where three cells meet
    width = unit * np.exp(dice.even(0.1, 0.4) * dice.field(size * 0.7))
    walls = _wall(distance, np.maximum(width + np.maximum(0.5 * unit - rounded, 0), 0.4))
    walls *= np.minimum(_wall_strength(dice, labels, size, dice.even(0.1, 0.35)), 1.4)
    smeared = step(dice.field(size) - dice.even(0.5, 1.6))
    walls += smeared * (1.2 * blur(walls, unit * 2.5) - walls)
    dark = dice.each(labels, 0, dice.even(0.1, 0.3)) + dice.maybe(0.5, 0.2, 0.5) * (
        dice.each(labels, 0, 1) > 0.93
    )
    granular = 1 + 2 * (dice.each(labels, 0, 1) > 0.85)  # glia, full of ribosomes
    dark += dice.even(0.03, 0.17) * granular * dice.clouds(unit * 1.1, unit * 4)
    clear = step(distance - 1.5 * unit, 2 * unit)
    crowded = step(dice.each(labels, -1.5, 1) + 0.6 * dice.field(size))
    radius = unit * dice.even(1.1, 2.2)
    vesicles = dice.spots(
        (SIDE / radius) ** 2 * dice.even(0.03, 0.16), radius, rings=dice.chance(0.7)
    )
    clutter = dice.even(0.2, 0.65) * crowded * vesicles
    clutter += dice.even(0.3, 0.9) * dice.spots(
        per_field * dice.log(0.5, 6), unit * dice.even(0.7, 1.6)
    )
    clutter += dice.even(0.2, 0.8) * dice.strands(
        per_field * dice.even(0, 1), size * 0.4, unit * 1.3
    )
    clutter += dice.even(0.3, 0.8) * dice.spots(
        per_field * dice.even(0, 0.5), unit * 3.2, rings=True
    )
    # Mitochondria lie inside the larger profiles, often right against the membrane.
    room = np.minimum(blur(distance, unit) - unit * dice.even(1.5, 4), size * 0.3) / size
    shape = np.minimum(
        room * 8, dice.field(size * dice.even(0.8, 1.5), dice.even(1, 1.6)) - dice.even(0, 0.9)
    )
    body = blur(
        (blur((shape > 0).astype(np.float32), size * 0.09) > 0.55).astype(np.float32), unit * 0.7
    )
    cristae = dice.even(0.3, 0.85) + dice.even(0.05, 0.2) * dice.field(unit * 1.6, dice.log(1, 5))
    organelles = body * cristae + dice.even(0.3, 2.2) * body * (1 - body)
    dark += clear * clutter * (1 - body) + organelles
    image = np.exp(-dice.even(0.6, 1.8) * np.maximum(dark + 0.3 * walls, 0.2 * dark + walls))
    image = 1 - image if dice.chance(0.08) else image
    return Scene(
        image.astype(np.float32)[..., None], typical_size(labels, size), tissue=labels, faint=True
    )


def grains(dice: Dice, size: float) -> Scene:
    """Regions told apart by colour or shade, with ragged borders, scratches and pits."""
    labels = mosaic(
        dice, size, dice.even(0.15, 0.9), dice.even(0.02, 0.22), dice.maybe(0.8, 0.01, 0.07)
    )
    parts, labels = labels, fused(dice, labels, dice.even(0.01, 0.22))
    tones = dice.each(labels, -1, 1), dice.each(labels, -1, 1), dice.each(labels, -1, 1)
    mottle = dice.even(0.03, 0.33)
    image = np.zeros((SIDE, SIDE, 3), np.float32) + dice.rng.uniform(0.3, 0.7, 3).astype(np.float32)
    for tone, reach in zip(tones, (0.2, dice.log(0.03, 0.2), dice.log(0.01, 0.12)), strict=True):
        axis = dice.white((3,)) + dice.maybe(0.6, 0.5, 1.5)
        patches = dice.clouds(size / 10, size * 1.5) + 0.7 * blur(
            dice.each(parts, -1, 1), size * 0.08
        )
        patches += dice.maybe(0.5, 0, 0.6) * np.tanh(3 * dice.field(size / 3, dice.log(1, 4)))
        shade = tone + mottle * patches * dice.each(labels, 0.3, 1.3)
        image += reach * shade[..., None] * axis / np.linalg.norm(axis)
    for _ in range(2):
        striped = dice.each(labels, 0, 1) > 0.6
        image *= 1 + (dice.maybe(0.6, 0, 0.05) * striped * dice.field(size / 12, 7))[..., None]
    marks = dice.maybe(0.7, 0.1, 0.6) * dice.spots((SIDE / size) ** 2 * dice.log(0.2, 3), size / 25)
    marks += dice.maybe(0.4, 0, 0.15) * dice.strands(6, size * 3, 1)
    marks += (
        dice.maybe(0.3, 0, 0.5)
        * _wall(border_distance(labels), size / 25)
        * step(dice.field(size) + 0.5, 2)
    )
    image = blur(image * (1 - np.minimum(marks, 0.9))[..., None], size * dice.even(0.01, 0.07))
    image += step(dice.field(size) - dice.even(0, 1.5)).reshape(SIDE, SIDE, 1) * (
        blur(image, size * 0.12) - image
    )
    image = image[..., :1] if dice.chance(0.15) else image
    return Scene(image, typical_size(labels, size), tissue=labels, faint=True)
