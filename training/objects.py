"""Scenes of objects on a background."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from .scene import Scene
from .shapes import border_distance, depth, scatter, stars
from .textures import SIDE, Dice, Labels, Plane, blur, step


def chromatin(dice: Dice, labels: Labels, size: float) -> Plane:
    """The stain in nuclei: dim beside bright, grainy, with nucleoli, rims and mitoses."""
    distance = border_distance(labels)
    deep = depth(labels, distance)
    stain = np.exp(dice.each(labels, -dice.log(0.1, 2.2), 0)) * (labels > 0)
    if dice.chance(0.08):
        return stain
    dome = dice.maybe(0.65, 0, 0.6)
    stain *= 1 - dome + dome * np.sqrt(deep * (2 - deep))
    grain = dice.log(0.02, 0.4) * dice.each(labels, 0.4, 1.3)
    stain *= np.exp(grain * dice.clouds(size / 20, size / dice.even(2.5, 8)))
    per_field = (SIDE / size) ** 2
    if dice.chance(0.45):
        holes = dice.spots(per_field * dice.even(1, 4), size * dice.even(0.06, 0.14))
        stain *= 1 - dice.even(0.3, 0.95) * holes * step(deep - 0.3, 0.3)
    if dice.chance(0.3):
        stain *= 1 + dice.log(0.3, 3) * dice.spots(
            per_field * dice.log(1, 14), size * dice.even(0.025, 0.1)
        )
    if dice.chance(0.2):
        rim = np.exp(-((distance / (size * dice.even(0.05, 0.14))) ** 2))
        stain *= 1 + dice.even(0.3, 2) * rim * dice.each(labels, 0, 1)
    if dice.chance(0.25):
        dividing = dice.each(labels, 0, 1) > 0.9
        stain *= 1 + dividing * dice.even(0.5, 2) * step(dice.field(size / 7, 2) + 2.5 * deep - 0.5)
    seams = _contacts(labels, max(0.6, size * dice.even(0.02, 0.06)))
    return stain * (1 - (dice.maybe(0.75, 0, 0.6) - dice.maybe(0.12, 0.3, 0.9)) * seams)


def _contacts(labels: Labels, width: float) -> Plane:
    """Near 1 where two objects touch."""
    least = ndimage.minimum_filter(np.where(labels > 0, labels, labels.max()), 3)
    touching = (labels > 0) & (ndimage.maximum_filter(labels, 3) != least)
    return np.minimum(blur(touching.astype(np.float32), width) * (1 + 0.6 * width), 1)


def _surroundings(dice: Dice, stain: Plane, size: float) -> Plane:
    """What glows but is no object: haze, cytoplasm, nuclei out of focus, fibres and dust."""
    level = float(np.percentile(stain[stain > 0], 25)) if stain.any() else 1.0
    glow = dice.maybe(0.6, 0, 0.7) * blur(stain, size * dice.log(0.15, 1))
    if dice.chance(0.3):
        near = np.minimum(blur((stain > 0).astype(np.float32), size * 0.45) * 3, 1)
        body = step(near + 0.2 * dice.field(size * 0.8) - 0.45, dice.even(0.1, 0.7))
        glow += level * dice.even(0.05, 0.35) * body * np.exp(0.25 * dice.clouds(size / 12, size))
    if dice.chance(0.25):
        ghosts = dice.spots((SIDE / size) ** 2 * dice.even(0.05, 0.6), size * 0.45)
        glow += level * dice.even(0.1, 0.45) * blur(ghosts, size * dice.even(0.15, 0.3))
    if dice.chance(0.3):
        glow += level * dice.even(0.02, 0.12) * (2 + dice.clouds(size / 3, size * 4))
    if dice.chance(0.12):
        glow += level * dice.even(0.1, 0.4) * dice.strands(8, size * 2, size / 14)
    if dice.chance(0.3):
        glow += (
            level
            * dice.log(0.2, 2)
            * dice.spots(dice.log(2, 40) * 22 / size, size * dice.even(0.02, 0.06))
        )
    return glow


def nuclei(dice: Dice, size: float) -> Scene:
    labels = scatter(dice, size)
    stain = chromatin(dice, labels, size)
    image = stain + _surroundings(dice, stain, size)
    soft = blur(image, size * dice.even(0.05, 0.11))
    if dice.chance(0.2):
        image = soft
    elif dice.chance(0.25):
        image = image + (soft - image) * step(dice.field(size * 2))
    if dice.chance(0.1):
        image = np.exp(-image * dice.even(0.5, 2))
    elif dice.chance(0.12):  # a second marker, in some nuclei or around them
        marker = stain * dice.each(labels, 0, 1) ** 3 + _surroundings(dice, stain, size)
        return Scene(np.dstack([image, marker]), size, labels)
    return Scene(image[..., None], size, labels)


def sections(dice: Dice, size: float) -> Scene:
    """An optical section through nuclei: cut at all heights, blurred, with light from
    other planes.
    """
    labels = scatter(dice, size * 1.15, cover=dice.even(0.3, 1.5))
    deep = depth(labels, border_distance(labels))
    softness = dice.log(0.05, 0.2)  # of the diameter
    # In radii: how far each pixel lies inside a ball whose centre is above or below the plane.
    inside = 1 - np.hypot(1 - deep, dice.each(labels, 0, 1.25))
    stain = (
        (labels > 0)
        * step(inside, softness * 5)
        * np.exp(dice.each(labels, -dice.even(0.2, 1.2), 0))
    )
    stain *= np.exp(dice.even(0, 0.25) * dice.clouds(size / 10, size / 2))
    image = blur(stain, size * softness * 0.75) + dice.even(0, 0.8) * blur(stain, size * 0.6)
    ghosts = blur(dice.spots((SIDE / size) ** 2 * dice.even(0, 0.8), size * 0.4), size * 0.25)
    image += dice.even(0, 0.25) * ghosts + dice.even(0, 0.3)
    return Scene(image[..., None], size, labels * (inside > 0))


def stained(dice: Dice, size: float) -> Scene:
    """Haematoxylin with eosin or DAB, or Giemsa, by the Beer-Lambert law."""
    labels = scatter(dice, size, cover=dice.even(0.05, 0.7))
    dye = chromatin(dice, labels, size)
    dye = (dye / max(dye.max(), 1e-6)) ** dice.even(0.4, 0.9) * dice.even(0.9, 2.6)
    near = blur((labels > 0).astype(np.float32), size * 0.4)
    solid = step(
        dice.clouds(size / 2, size * 4) + 5 * near + dice.even(-1.8, 1.5), dice.even(0.2, 1.2)
    )
    fibres = dice.field(size / dice.even(3, 10), dice.log(1, 8))
    stroma = solid * np.exp(dice.even(0.05, 0.4) * fibres + 0.25 * dice.clouds(size / 10, size * 2))
    stroma *= dice.even(0.1, 0.9) * (1 - dice.even(0, 0.8) * (labels > 0))
    stroma += dice.maybe(0.3, 0.2, 0.8) * dice.strands(20, size * 1.5, size / 12)

    def hue(*density: float) -> Plane:
        return (np.array(density) * np.exp(dice.rng.normal(0, 0.25, 3))).astype(np.float32)

    blue, brown = hue(0.65, 0.85, 0.3), hue(0.3, 0.6, 0.85)
    counter = [hue(0.12, 0.9, 0.3), hue(0.4, 0.7, 0.25), 0.5 * brown][
        dice.rng.choice(3, p=[0.5, 0.35, 0.15])
    ]
    positive = (dice.each(labels, 0, 1) < dice.maybe(0.2, 0.1, 0.8))[..., None]
    density = dye[..., None] * np.where(positive, brown, blue) + stroma[..., None] * counter
    image = np.exp(-blur(density, size * dice.even(0.01, 0.06)))
    return Scene(
        image.mean(2, keepdims=True) if dice.chance(0.15) else image, size, labels, faint=True
    )


def cytoplasm(dice: Dice, size: float) -> Scene:
    """Whole cells by a stain in their bodies, often with a channel for nuclei."""
    form = "spread" if dice.chance(0.5) else "round"
    labels = stars(dice, size) if dice.chance(0.3) else scatter(dice, size, form)
    deep = depth(labels, border_distance(labels))
    core = step(blur(deep, size * 0.08) - dice.even(0.5, 0.68), 0.08)
    thin = dice.even(0.2, 0.9)
    body = (
        (labels > 0)
        * (thin + (1 - thin) * deep)
        * np.exp(dice.each(labels, -dice.even(0.2, 1.3), 0))
    )
    body *= np.exp(
        dice.even(0.05, 0.3) * (dice.clouds(size / 20, size / 3) + dice.field(size / 16, 5))
    )
    body *= 1 + dice.maybe(0.3, 0.3, 2) * dice.spots(12 * (SIDE / size) ** 2, size / 35)
    body *= 1 - dice.even(-0.4, 0.7) * _contacts(labels, size * 0.04)
    channels = [
        body * (1 - dice.even(-0.4, 0.85) * core) + dice.even(0, 0.3) * blur(body, size / 2)
    ]
    if dice.chance(0.55):
        channels.append(core * dice.each(labels, 0.4, 1) * np.exp(0.15 * dice.field(size / 12)))
    return Scene(np.dstack(channels), size, labels)


def microbes(dice: Dice, size: float) -> Scene:
    """Rods and yeast, in fluorescence, phase contrast, bright field or DIC."""
    labels = scatter(dice, size, "rod" if dice.chance(0.5) else "round")
    distance = border_distance(labels)
    deep = depth(labels, distance)
    body = np.sqrt(deep * (2 - deep)) ** dice.even(0.3, 1) * dice.each(labels, 0.6, 1)
    inside = (labels > 0) * dice.even(0, 0.15) * dice.clouds(size / 12, size / 3)
    mode = dice.rng.integers(5)
    if mode == 0:
        return Scene((body * (1 + inside))[..., None], size, labels)
    if mode == 1:
        image = dice.even(0.3, 1) * blur(body, size * dice.even(0.12, 0.4)) - body + inside
    elif mode == 2:
        turn = dice.even(0, 7)
        dy, dx = np.gradient(blur(body + inside, size * 0.03))
        image = size / 6 * (np.cos(turn) * dx + np.sin(turn) * dy) + dice.even(-0.15, 0.15) * body
    else:  # a wall, with the fringes of defocus on either side
        signed = np.where(labels > 0, distance + 0.5, -distance - 0.5) / max(
            1, size * dice.even(0.04, 0.09)
        )
        image = -np.exp(-0.35 * signed**2) * np.cos(1.3 * signed + dice.even(-1.2, 1.2))
        image = (
            image * (1 if dice.chance(0.75) else -1) + dice.even(-0.3, 0.3) * body + 1.5 * inside
        )
    image = image + dice.maybe(0.4, -0.8, 0.5) * dice.spots(10 * 22 / size, size / 18)
    return Scene((0.6 + 0.3 * image).astype(np.float32)[..., None], size, labels, faint=True)


def adherent(dice: Dice, size: float) -> Scene:
    """Flat, long cells in phase contrast: darker than the dish, grainy, with broken halos."""
    labels = (
        stars(dice, size)
        if dice.chance(0.75)
        else scatter(dice, size, "spread", dice.even(0.05, 0.7))
    )
    if dice.chance(0.4):
        rounded = scatter(dice, size * dice.even(0.4, 0.7), cover=0.01)
        labels = np.where(rounded > 0, rounded + labels.max(), labels)
    else:
        rounded = np.zeros_like(labels)
    deep = depth(labels, border_distance(labels))
    thin = dice.even(0.15, 0.7)
    mass = (labels > 0) * (thin + (1 - thin) * deep) * dice.each(labels, 0.5, 1.2)
    mass *= np.exp(dice.even(0.15, 0.5) * dice.field(size * 0.6))
    mass *= 1 - dice.even(0.3, 0.9) * _contacts(labels, size * 0.025)
    nucleus = step(deep - 0.7, 0.1)
    mass *= 1 - dice.even(0, 0.4) * nucleus
    halo = blur(mass, size * dice.log(0.03, 0.2)) * dice.even(0.8, 1.1)
    image = halo - mass
    rim = np.maximum(blur(mass, size * 0.05) - 2 * mass, 0)
    thick = step(dice.field(size * 0.7) + dice.each(labels, -0.5, 0.5) + dice.even(-1, 0.5), 1.5)
    image += thick * (dice.even(0.8, 4) * rim - dice.even(0, 0.5) * mass * (1 - deep))
    image -= dice.even(0, 0.25) * (labels > 0) * step(0.12 - deep, 0.2) * step(dice.field(size / 3))
    image += dice.even(0.05, 0.3) * deep * (1 - 0.7 * nucleus) * dice.clouds(size / 40, size / 10)
    image += (
        dice.even(-1.0, 0.2)
        * step(deep - 0.35, 0.3)
        * dice.spots(14 * (SIDE / size) ** 2, size / 45)
    )
    image += dice.even(0.2, 1.2) * blur((rounded > 0) * (1.2 - deep), size * 0.03)
    image += dice.maybe(0.6, -0.5, 0.3) * dice.spots(20 * 22 / size, size / 40)
    image += dice.maybe(0.5, 0, 0.3) * dice.field(size * dice.log(0.7, 3), dice.even(6, 40))
    image += dice.maybe(0.6, 0.005, 0.035) * dice.clouds(size / 8, size / 2)
    image += dice.maybe(0.4, 0.1, 0.3) * dice.spots(4, size / 7) * (dice.field(size / 14) - 0.7)
    return Scene((0.5 + 0.4 * image).astype(np.float32)[..., None], size, labels, faint=True)


def blank(dice: Dice, size: float) -> Scene:
    """An empty field: at most uneven light, and what the camera adds."""
    light = 0.5 + dice.maybe(0.6, 0, 0.1) * dice.field(dice.log(70, 400))
    nothing = np.zeros((SIDE, SIDE), np.int32)
    return Scene(np.dstack([light] * int(dice.rng.choice([1, 1, 1, 2, 3]))), size, nothing, nothing)
