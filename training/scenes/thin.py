"""Long, curled and branched cells, and cultures with a web of neurites."""

import cv2
import numpy as np

from napari_epartition.learning.targets import depth

from .geometry import (
    beside,
    border_distance,
    contacts,
    islands,
    stroke,
    winding,
)
from .scene import Scene
from .shapes import rows, scatter, stars
from .textures import SIDE, Labels, Plane, Random, blur, step


def _canvas() -> np.ndarray:
    return np.zeros((SIDE, SIDE), np.uint8)


def _place(labels: Labels, shape: np.ndarray, overlap: float) -> None:
    """Add a shape as a new label, unless more than a share of it is taken."""
    inside = shape > 0
    if np.count_nonzero(labels[inside]) <= overlap * inside.sum():
        labels[inside & (labels == 0)] = labels.max() + 1


def _imaged(random: Random, labels: Labels, size: float, width: float) -> Scene:
    """In fluorescence, bright field or phase contrast."""
    ramp = width * random.uniform(0.25, 0.6)
    body = np.minimum((border_distance(labels) + 0.8) / ramp, 1) ** random.uniform(0.3, 0.8)
    body *= (labels > 0) * random.per_label(labels, random.uniform(0.55, 0.95), 1)
    body *= np.exp(random.uniform(0, 0.25) * random.clouds(size / 10, size / 2))
    body = blur(body.astype(np.float32), width * random.uniform(0, 0.15))
    if random.chance(0.3):
        glowing = body + random.uniform(0, 0.5) * blur(body, size / 3)
        return Scene(glowing[..., None], size, labels, labels)
    halo = random.maybe(0.8, 0.5, 1.3) * blur(body, size * random.log_uniform(0.06, 0.6))
    dust = random.spots(random.log_uniform(3, 60) * 22 / size, size / 14)
    image = 0.6 + 0.3 * (halo - body + random.maybe(0.5, -0.8, 0.5) * dust)
    return Scene(image[..., None].astype(np.float32), size, labels, labels, faint=True)


def filaments(random: Random, size: float) -> Scene:
    """Short rods among filaments of up to twenty times their width, or curled worms."""
    are_worms = random.chance(0.3)
    width = max(2, size * (random.uniform(0.2, 0.3) if are_worms else random.uniform(0.3, 0.55)))
    labels = np.zeros((SIDE, SIDE), np.int32)
    count = (SIDE / size) ** 2 * random.uniform(0.15, 0.4 if are_worms else 1.5)
    for number in range(int(count) + 3):
        is_long = are_worms or number < 3 or random.chance(0.1)
        length = width * (random.uniform(7, 20) if is_long else random.uniform(1, 4))
        headings = winding(random, random.uniform(0, 7), 0.25 if are_worms else 0.02)
        shape = _canvas()
        stroke(shape, random.rng.uniform(-10, SIDE + 10, 2), headings, length, width)
        _place(labels, shape, 0.03)
    return _imaged(random, labels, size, width)


def _rods_in_rows(random: Random, size: float) -> Scene:
    """So tight that only a seam of light parts them, in phase contrast."""
    aspect = random.uniform(2, 7)
    width = size / aspect**0.5
    labels = islands(random, rows(random, size, aspect), size * 5, random.uniform(0.3, 1))
    room = blur((border_distance(labels) + 0.5) * (labels > 0), width * 0.13)
    labels = labels * (room > width * 0.09)
    body = step(room - width * random.uniform(0.1, 0.17), width * random.uniform(0.1, 0.25))
    body *= random.per_label(labels, 0.85, 1)
    image = random.uniform(0.3, 1.2) * blur(body, size * random.log_uniform(0.1, 0.8)) - body
    if random.chance(0.2):
        image = body - 1
    return Scene(0.6 + 0.3 * image[..., None], size, labels, labels, faint=True)


def microcolony(random: Random, size: float) -> Scene:
    """Rods packed side by side, as bacteria grow under a pad."""
    if random.chance(0.5):
        return _rods_in_rows(random, size)
    width = max(2, size * random.uniform(0.35, 0.6))
    labels = np.zeros((SIDE, SIDE), np.int32)
    direction = 2 * random.field(size * 4)
    grown = random.field(size * random.uniform(3, 8)) > random.uniform(-1.5, 0.5)
    for _ in range(int(30 * (SIDE / size) ** 2) + 5):
        x, y = random.rng.integers(SIDE, size=2)
        if labels[y, x] or not grown[y, x]:
            continue
        headings = winding(random, direction[y, x] + random.rng.normal(0, 0.15), 0.02)
        shape = _canvas()
        stroke(shape, np.array([x, y]), headings, width * random.log_uniform(1, 4.5), width)
        _place(labels, shape, 0.22)
    return _imaged(random, labels, size, width)


def _somata_with_processes(random: Random, size: float, count: int) -> Labels:
    labels = np.zeros((SIDE, SIDE), np.int32)
    width = max(2, size * random.uniform(0.1, 0.2))
    for _ in range(count):
        centre = random.rng.uniform(-10, SIDE + 10, 2)
        heading = random.uniform(0, 2 * np.pi)
        radii = (int(size * random.uniform(0.35, 0.6)), int(size * random.uniform(0.2, 0.38)))
        shape = _canvas()
        cv2.ellipse(shape, centre.astype(int).tolist(), radii, np.degrees(heading), 0, 360, 1, -1)
        for number in range(random.rng.integers(1, 6)):
            spread = 0.15 if number < 2 else 1.0  # the first two leave at the poles
            direction = heading + np.pi * number + random.rng.normal(0, spread)
            length = size * random.uniform(0.7, 2.5)
            stroke(shape, centre, winding(random, direction, 0.05), length, width)
        webbed = blur(shape.astype(np.float32), size * 0.08) > 0.4
        _place(labels, webbed | (shape > 0), 0.05)
    return labels


def branched(random: Random, size: float) -> Scene:
    count = int((SIDE / size) ** 2 * random.uniform(0.08, 0.5)) + 2
    return _imaged(random, _somata_with_processes(random, size, count), size, size * 0.45)


def _neurites(random: Random, labels: Labels, size: float, count: float) -> Plane:
    """Hair-thin lines, most of which begin in a cell. They belong to none."""
    web = np.zeros((SIDE, SIDE), np.float32)
    in_cells = np.argwhere(labels > 0)[:, ::-1]
    for _ in range(min(int(count), 120)):
        start = random.rng.uniform(0, SIDE, 2)
        if len(in_cells) and random.chance(0.6):
            start = random.rng.choice(in_cells)
        line = _canvas()
        headings = winding(random, random.uniform(0, 7), random.uniform(0.01, 0.1))
        stroke(line, start, headings, size * random.uniform(1, 5), size / 20)
        web = np.maximum(web, line * np.float32(random.uniform(0.3, 1)))
    return blur(web, max(0.5, size / 35))


def live_culture(random: Random, size: float) -> Scene:
    """Phase contrast at low power, on a flat grey: dark and grainy cells with thin halos."""
    per_field = (SIDE / size) ** 2
    has_neurons = random.chance(0.35)
    if has_neurons:
        labels = scatter(random, size, cover=random.log_uniform(0.01, 0.15))
    elif random.chance(0.3):
        labels = _somata_with_processes(random, size, int(per_field * random.uniform(0.1, 0.6)) + 2)
    elif random.chance(0.5):
        labels = stars(random, size)
    else:
        labels = scatter(random, size, "spread", random.uniform(0.15, 1.5))
    rounded = scatter(random, size * random.uniform(0.5, 0.8), cover=random.uniform(0.005, 0.05))
    labels = beside(rounded, labels)
    deep = depth(labels, border_distance(labels))
    at_rim = random.uniform(0.35, 0.9)
    mass = (labels > 0) * (at_rim + (1 - at_rim) * deep) * random.per_label(labels, 0.5, 1.2)
    mass *= np.exp(random.uniform(0.1, 0.35) * random.field(size * 0.6))
    mass *= 1 - random.uniform(0.3, 0.9) * contacts(labels, size * 0.03)
    mass *= 1 + (rounded > 0) * random.uniform(0.3, 1)
    mass *= 1 + random.uniform(0.1, 0.4) * np.sqrt(deep) * random.clouds(size / 14, size / 5)
    mass += random.uniform(0.3, 1) * step(deep - 0.5, 0.3) * random.spots(5 * per_field, size / 18)
    web_count = per_field * (random.uniform(0.3, 2.5) if has_neurons else random.maybe(0.6, 0, 0.7))
    web = random.uniform(0.35, 1) * _neurites(random, labels, size, web_count)
    debris = random.spots(per_field * random.log_uniform(0.03, 0.6), size * 0.1)
    mass = np.maximum(mass, web + random.uniform(0.5, 2) * debris).astype(np.float32)
    mass = blur(mass, size * random.uniform(0.015, 0.035))
    image = blur(mass, size * random.log_uniform(0.06, 0.2)) * random.uniform(0.85, 1) - mass
    rim = np.maximum(blur(mass, size * 0.06) - 1.5 * mass, 0)
    image += random.uniform(0, 2.5) * rim * step(random.field(size * 0.8), 2)
    image += random.uniform(0.005, 0.03) * random.clouds(size / 12, size / 2)
    return Scene(
        (0.5 + 0.4 * image)[..., None].astype(np.float32), size, labels, labels, faint=True
    )
