"""Label images: scattered objects, and tissue that fills the field."""

from collections.abc import Iterator

import cv2
import numpy as np

from .geometry import filled, local_axes, warped_grid, whole_regions
from .textures import SIDE, Labels, Plane, Random

DARTS = 6  # tries for each centre


def _places(
    random: Random, radii: Plane, clumping: float, gap: float
) -> Iterator[tuple[Plane, float]]:
    """Centres by dart throwing: a share of them is thrown right beside an earlier one."""
    centres = np.zeros((0, 2))
    placed = np.zeros(0)  # their radii
    for radius in radii.tolist():
        darts = random.rng.uniform(-radius / 2, SIDE + radius / 2, (DARTS, 2))
        if len(placed) and random.chance(clumping):
            neighbours = random.rng.integers(len(placed), size=DARTS)
            turns = random.rng.uniform(0, 7, DARTS)
            apart = (radius + placed[neighbours]) * gap * random.uniform(1.01, 1.2)
            darts = centres[neighbours] + np.c_[np.cos(turns), np.sin(turns)] * apart[:, None]
        distances = np.linalg.norm(darts[:, None] - centres, axis=2)
        has_room = (distances >= gap * (radius + placed)).all(1)
        if has_room.any():
            centre = darts[has_room.argmax()]
            centres = np.vstack([centres, centre])
            placed = np.append(placed, radius)
            yield centre, radius


def _count_to_cover(share: float, size: float) -> int:
    """Of discs, on the field and a rim around it."""
    return 1 + int(share * (SIDE + size) ** 2 / (0.785 * size**2))


def _rod(along: Plane, across: Plane, radius: float, stretch: float) -> Plane:
    """Below 1 inside a rod with round ends."""
    half_width = 0.9 * radius / stretch
    beyond_shaft = np.maximum(np.abs(along) - half_width * (stretch**2 - 1), 0)
    return np.hypot(beyond_shaft, across) / half_width


def _blob(
    random: Random, along: Plane, across: Plane, radius: float, stretch: float, lumps: float
) -> Plane:
    """Below 1 inside a lumpy ellipse."""
    along = along / (radius * stretch)
    across = across * stretch / radius
    angle = np.arctan2(across, along)
    waves = 0
    for order in (2, 3, 4, 5):
        height = random.rng.normal()
        waves = waves + height * np.cos(order * angle + random.uniform(0, 7)) * 2 / order
    return np.hypot(along, across) * np.exp(-lumps * waves)


def scatter(random: Random, size: float, form: str = "round", cover: float | None = None) -> Labels:
    """Objects on a background. ``form`` is round, rod or spread (with processes)."""
    if cover is None:
        is_sparse = random.chance(0.3)
        cover = random.log_uniform(0.01, 0.2) if is_sparse else random.uniform(0.15, 1.0)
    variety = random.log_uniform(0.05, 0.35)
    radii = size / 2 * np.exp(random.rng.normal(0, variety, _count_to_cover(cover, size)))
    aspects = {
        "round": random.log_uniform(1.05, 3.2),
        "rod": random.uniform(2.5, 8),
        "spread": random.uniform(1.5, 6),
    }
    if form == "spread":
        lumps = random.uniform(0.06, 0.2)
        warp = random.uniform(0.04, 0.12)
    else:
        lumps = random.maybe(0.75, 0, 0.06)
        warp = random.maybe(0.7, 0, 0.06)
    grid = warped_grid(random, size, warp, warp * random.uniform(0, 0.3))
    heading = random.uniform(0, 4)
    disorder = random.log_uniform(0.15, 6)
    are_stacked = random.chance(0.35)  # earlier ones hide later ones, where others press together
    is_rod = form == "rod"
    gap = random.uniform(0.55, 0.9) if is_rod else random.uniform(0.72, 1.05)
    most_overlap = 0.12 if is_rod else 0.35

    labels = np.zeros((SIDE, SIDE), np.int32)
    deepest = np.ones((SIDE, SIDE), np.float32)
    places = _places(random, radii, random.uniform(0, 0.85), gap)
    for label, (centre, radius) in enumerate(places, 1):
        stretch = random.log_uniform(2 if is_rod else 1, aspects[form]) ** 0.5
        reach = radius * stretch * (1.25 + 4 * lumps) + 2 * warp * size
        turn = heading + disorder * random.rng.normal()
        window, along, across = local_axes(grid, centre, reach, turn)
        if is_rod:
            extent = _rod(along, across, radius, stretch)
        else:
            extent = _blob(random, along, across, radius, stretch, lumps)
        inside = extent < 1
        taken = labels[window] > 0
        if (inside & taken).sum() > most_overlap * inside.sum():
            continue
        won = inside & ~taken if are_stacked else extent < deepest[window]
        labels[window][won] = label
        deepest[window][won] = extent[won]
    return whole_regions(labels, (size / 5) ** 2)


def _star(random: Random, longest: float) -> Plane:
    """An outline of about unit radius, as complex numbers: curves between a few tips."""
    count = int(random.rng.integers(4, 8))
    angles = 2 * np.pi * (np.arange(count) + random.rng.uniform(-0.3, 0.3, count)) / count
    tips = np.exp(1j * angles) * random.rng.uniform(0.7, 1.6, count)
    next_tips = np.roll(tips, -1)
    bends = (tips + next_tips) / 2 * random.rng.uniform(0.25, 1.2, count)
    t = np.linspace(0, 1, 8)[:, None]
    outline = ((1 - t) ** 2 * tips + 2 * t * (1 - t) * bends + t**2 * next_tips).T.ravel()
    stretch = random.log_uniform(1, longest) ** 0.5
    along = outline.real * stretch
    across = outline.imag / stretch + random.uniform(-0.1, 0.1) * along**2
    return along + 1j * across


def stars(random: Random, size: float) -> Labels:
    """Cells stretched between a few points of attachment, with hollow sides and thin tips."""
    count = _count_to_cover(random.uniform(0.08, 1.1), size)
    radii = size / 2 * np.exp(random.rng.normal(0, 0.25, count))
    heading = random.uniform(0, 4)
    disorder = random.log_uniform(0.2, 4)
    longest = random.uniform(1.5, 7)
    labels = np.zeros((SIDE, SIDE), np.int32)
    places = _places(random, radii, random.uniform(0, 0.8), 0.75)
    for label, (centre, radius) in enumerate(places, 1):
        outline = _star(random, longest)
        outline *= 1.2 * radius * np.exp(1j * (heading + disorder * random.rng.normal()))
        eighths = np.rint(8 * (np.c_[outline.real, outline.imag] + centre)).astype(np.int32)
        inside = cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [eighths], 1, shift=3) > 0
        if np.count_nonzero(labels[inside]) < 0.25 * inside.sum():
            labels[inside & (labels == 0)] = label
    return whole_regions(labels, (size / 3.5) ** 2)


def fused(random: Random, labels: Labels, share: float) -> Labels:
    """Join about a share of the neighbouring cells, into branched and hollow shapes."""
    return whole_regions(1 + random.per_label(labels, 0, 1 / share).astype(np.int32), 1)


def mosaic(random: Random, size: float, variety: float, warp: float, ragged: float = 0) -> Labels:
    """Cells that fill the field. ``variety`` is the spread of their log diameters."""
    count = 2 + _count_to_cover(2 / np.exp(variety**2), size)
    radii = size / 2 * np.exp(random.rng.normal(0, variety, count).clip(-1.2, 1.7))
    radii[: count // 2] = np.sort(radii[: count // 2])[::-1]  # large ones need room first
    grid = warped_grid(random, size, warp, ragged)
    longest = random.log_uniform(1.02, 2 + 3 * variety)
    heading = random.uniform(0, 4)
    disorder = random.log_uniform(0.05, 3)
    stretch = random.log_uniform(1, longest) ** 0.5
    turn = heading

    labels = np.zeros((SIDE, SIDE), np.int32)
    gaps = np.full((SIDE, SIDE), np.inf, np.float32)
    places = _places(random, radii, 0.3, random.uniform(0.62, 0.88))
    for label, (centre, radius) in enumerate(places, 1):
        if variety > 0.25:  # in a more even tissue, all cells are stretched alike
            stretch = random.log_uniform(1, longest) ** 0.5
            turn = heading + disorder * random.rng.normal()
        window, along, across = local_axes(grid, centre, (radius + 1.2 * size) * stretch, turn)
        gap = np.hypot(along / stretch, across * stretch) - radius
        won = gap < gaps[window]
        labels[window][won] = label
        gaps[window][won] = gap[won]
    return filled(whole_regions(labels, (size / 5) ** 2))


def rows(random: Random, size: float, aspect: float | None = None) -> Labels:
    """Cells in rows, as in a root or a leaf, down to an exact grid."""
    turn = random.maybe(0.6, 0, 3.2)
    stretch = aspect**0.5 if aspect else np.exp(random.maybe(0.6, 0, 0.7))
    grid = warped_grid(random, size, random.maybe(0.6, 0, 0.08))
    _, along, across = local_axes(grid, np.zeros(2), 2 * SIDE, turn)
    side = 0.886 * size  # of a square with a disc's area
    jitter = random.maybe(0.7, 0.1, 0.5)

    def bins(positions: Plane) -> Labels:
        widths = 1 + random.rng.uniform(-jitter, jitter, 400)
        return np.searchsorted(np.cumsum(widths) - 200 + random.uniform(0, 1), positions)

    row = bins(across * stretch / side)
    shifts = random.per_label(row, 0, 30 if jitter else 0)
    column = bins(along / stretch / side + shifts)
    return filled(whole_regions(1 + row * 500 + column, 6))
