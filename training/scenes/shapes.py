"""Label images: scattered objects, and tissue that fills the field."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np
from scipy import ndimage
from skimage.measure import label
from skimage.segmentation import find_boundaries

from .textures import SIDE, Labels, Plane, Random

Window = tuple[slice, slice]
GRID = np.mgrid[:SIDE, :SIDE].astype(np.float32)


def border_distance(labels: Labels) -> Plane:
    """Each pixel's distance from the nearest pixel that lies beside another label."""
    inside = ~find_boundaries(labels)
    return np.minimum(cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_L2, 5), 200)


def depth(labels: Labels, distance: Plane) -> Plane:
    """From 0 at a region's border to 1 at its deepest point; 0 on the background."""
    deepest = np.zeros(labels.max() + 1, np.float32)
    np.maximum.at(deepest, labels.ravel(), distance.ravel())
    return (distance + 0.5) / (deepest[labels] + 0.5) * (labels > 0)


def warped_grid(random: Random, size: float, amount: float, ragged: float = 0) -> Plane:
    shift = [
        amount * size * random.field(size * 1.2) + ragged * size * random.field(size / 4)
        for _ in "yx"
    ]
    return GRID + np.stack(shift)


def local_axes(
    grid: Plane, centre: Plane, reach: float, turn: float
) -> tuple[Window, Plane, Plane]:
    """A window about a centre, and coordinates in it along and across a direction."""
    rows, columns = (slice(max(0, int(c - reach)), max(0, int(c + reach) + 1)) for c in centre)
    y, x = grid[0][rows, columns] - float(centre[0]), grid[1][rows, columns] - float(centre[1])
    cos, sin = float(np.cos(turn)), float(np.sin(turn))
    return (rows, columns), cos * x + sin * y, cos * y - sin * x


def _places(
    random: Random, radii: Plane, clumping: float, gap: float
) -> Iterator[tuple[Plane, float]]:
    """Centres by dart throwing: a share of them is thrown right beside an earlier one."""
    centres, kept, n = np.zeros((len(radii), 2)), np.zeros(len(radii)), 0
    for radius in radii.tolist():
        darts = random.rng.uniform(-radius / 2, SIDE + radius / 2, (6, 2))
        if n and random.chance(clumping):
            other, turn = random.rng.integers(n, size=6), random.rng.uniform(0, 7, 6)
            apart = (radius + kept[other]) * gap * random.uniform(1.01, 1.2)
            darts = centres[other] + np.c_[np.cos(turn), np.sin(turn)] * apart[:, None]
        room = np.linalg.norm(darts[:, None] - centres[:n], axis=2) >= gap * (radius + kept[:n])
        if (free := room.all(1)).any():
            centres[n], kept[n] = darts[free.argmax()], radius
            yield centres[n], radius
            n += 1


def scatter(random: Random, size: float, form: str = "round", cover: float | None = None) -> Labels:
    """Objects on a background. ``form`` is round, rod or spread (with processes)."""
    cover = cover or (
        random.log_uniform(0.01, 0.2) if random.chance(0.3) else random.uniform(0.15, 1.0)
    )
    count = 1 + int(cover * (SIDE + size) ** 2 / (0.785 * size**2))
    radii = size / 2 * np.exp(random.rng.normal(0, random.log_uniform(0.05, 0.35), count))
    longest = {
        "round": random.log_uniform(1.05, 3.2),
        "rod": random.uniform(2.5, 8),
        "spread": random.uniform(1.5, 6),
    }[form]
    lumpy = random.uniform(0.06, 0.2) if form == "spread" else random.maybe(0.75, 0, 0.06)
    warp = random.uniform(0.04, 0.12) if form == "spread" else random.maybe(0.7, 0, 0.06)
    grid = warped_grid(random, size, warp, warp * random.uniform(0, 0.3))
    heading, disorder, stacked = (
        random.uniform(0, 4),
        random.log_uniform(0.15, 6),
        random.chance(0.35),
    )
    labels, best = np.zeros((SIDE, SIDE), np.int32), np.ones((SIDE, SIDE), np.float32)
    gap = random.uniform(0.72, 1.05) if form != "rod" else random.uniform(0.55, 0.9)
    for index, (centre, radius) in enumerate(
        _places(random, radii, random.uniform(0, 0.85), gap), 1
    ):
        long = random.log_uniform(2 if form == "rod" else 1, longest) ** 0.5
        reach = radius * long * (1.25 + 4 * lumpy) + 2 * warp * size
        window, u, v = local_axes(grid, centre, reach, heading + disorder * random.rng.normal())
        if form == "rod":
            half = 0.9 * radius / long
            extent = np.hypot(np.maximum(np.abs(u) - half * (long**2 - 1), 0), v) / half
        else:
            u, v = u / (radius * long), v * long / radius
            angle = np.arctan2(v, u)
            waves = sum(
                random.rng.normal() * np.cos(k * angle + random.uniform(0, 7)) * 2 / k
                for k in (2, 3, 4, 5)
            )
            extent = np.hypot(u, v) * np.exp(-lumpy * waves)
        inside, taken = extent < 1, labels[window] > 0
        if (inside & taken).sum() > (0.12 if form == "rod" else 0.35) * inside.sum():
            continue
        wins = inside & ~taken if stacked else extent < best[window]
        labels[window][wins], best[window][wins] = index, extent[wins]
    return whole_regions(labels, (size / 5) ** 2)


def stars(random: Random, size: float) -> Labels:
    """Cells stretched between a few points of attachment, with hollow sides and thin tips."""
    count = 1 + int(random.uniform(0.08, 1.1) * (SIDE + size) ** 2 / (0.785 * size**2))
    radii = size / 2 * np.exp(random.rng.normal(0, 0.25, count))
    labels = np.zeros((SIDE, SIDE), np.int32)
    heading, disorder, longest = (
        random.uniform(0, 4),
        random.log_uniform(0.2, 4),
        random.uniform(1.5, 7),
    )
    along = np.linspace(0, 1, 8)[:, None]
    for index, (centre, radius) in enumerate(
        _places(random, radii, random.uniform(0, 0.8), 0.75), 1
    ):
        n = int(random.rng.integers(4, 8))
        tips = np.exp(
            2j * np.pi * (np.arange(n) + random.rng.uniform(-0.3, 0.3, n)) / n
        ) * random.rng.uniform(0.7, 1.6, n)
        following = np.roll(tips, -1)
        bend = (tips + following) / 2 * random.rng.uniform(0.25, 1.2, n)
        outline = (
            (1 - along) ** 2 * tips + 2 * along * (1 - along) * bend + along**2 * following
        ).T.ravel()
        long = random.log_uniform(1, longest) ** 0.5
        outline = outline.real * long + 1j * (
            outline.imag / long + random.uniform(-0.1, 0.1) * (outline.real * long) ** 2
        )
        outline *= 1.2 * radius * np.exp(1j * (heading + disorder * random.rng.normal()))
        points = np.rint(8 * (np.c_[outline.real, outline.imag] + centre)).astype(np.int32)
        inside = cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [points], 1, shift=3) > 0
        if np.count_nonzero(labels[inside]) < 0.25 * inside.sum():
            labels[inside & (labels == 0)] = index
    return whole_regions(labels, (size / 3.5) ** 2)


def fused(random: Random, labels: Labels, share: float) -> Labels:
    """Join about a share of the neighbouring cells, into branched and hollow shapes."""
    return whole_regions(1 + random.per_label(labels, 0, 1 / share).astype(np.int32), 1)


def mosaic(random: Random, size: float, variety: float, warp: float, ragged: float = 0) -> Labels:
    """Cells that fill the field. ``variety`` is the spread of their log diameters."""
    count = 3 + int(2 * (SIDE + size) ** 2 / (0.785 * size**2) / np.exp(variety**2))
    radii = size / 2 * np.exp(random.rng.normal(0, variety, count).clip(-1.2, 1.7))
    radii[: count // 2] = np.sort(radii[: count // 2])[::-1]
    grid = warped_grid(random, size, warp, ragged)
    longest, heading, disorder = (
        random.log_uniform(1.02, 2 + 3 * variety),
        random.uniform(0, 4),
        random.log_uniform(0.05, 3),
    )
    labels, best = np.zeros((SIDE, SIDE), np.int32), np.full((SIDE, SIDE), np.inf, np.float32)
    shared = random.log_uniform(1, longest) ** 0.5
    for index, (centre, radius) in enumerate(
        _places(random, radii, 0.3, random.uniform(0.62, 0.88)), 1
    ):
        long = random.log_uniform(1, longest) ** 0.5 if variety > 0.25 else shared
        turn = heading + (disorder * random.rng.normal() if variety > 0.25 else 0)
        window, u, v = local_axes(grid, centre, (radius + 1.2 * size) * long, turn)
        gap = np.hypot(u / long, v * long) - radius
        wins = gap < best[window]
        labels[window][wins], best[window][wins] = index, gap[wins]
    return filled(whole_regions(labels, (size / 5) ** 2))


def files(random: Random, size: float, aspect: float | None = None) -> Labels:
    """Cells in rows, as in a root or a leaf, down to an exact grid."""
    turn = random.maybe(0.6, 0, 3.2)
    long = aspect**0.5 if aspect else np.exp(random.maybe(0.6, 0, 0.7))
    _, u, v = local_axes(
        warped_grid(random, size, random.maybe(0.6, 0, 0.08)), np.zeros(2), 2 * SIDE, turn
    )
    side, jitter = 0.886 * size, random.maybe(0.7, 0.1, 0.5)

    def bins(x: Plane) -> Labels:
        return np.searchsorted(
            np.cumsum(1 + random.rng.uniform(-jitter, jitter, 400)) - 200 + random.uniform(0, 1), x
        )

    row = bins(v * long / side)
    column = bins(u / long / side + random.per_label(row, 0, 30 * (jitter > 0)))
    return filled(whole_regions(1 + row * 500 + column, 6))


def whole_regions(labels: Labels, least: float) -> Labels:
    """Connected regions, without the crumbs."""
    pieces = label(labels, connectivity=1)
    return np.where(np.bincount(pieces.ravel())[pieces] >= least, pieces, 0).astype(np.int32)


def filled(labels: Labels) -> Labels:
    if labels.all() or not labels.any():
        return np.maximum(labels, 1)
    return labels[
        tuple(
            ndimage.distance_transform_edt(labels == 0, return_distances=False, return_indices=True)
        )
    ]


def cell_means(labels: Labels, values: Plane) -> Plane:
    """For each label, the mean of the values on it."""
    areas = np.maximum(np.bincount(labels.ravel()), 1)
    return np.bincount(labels.ravel(), values.ravel()) / areas


def islands(random: Random, labels: Labels, scale: float, share: float) -> Labels:
    """About a share of the regions, in patches that are ``scale`` pixels across."""
    height = cell_means(labels, random.field(scale))
    kept = height >= np.quantile(height, 1 - share)
    return (labels * kept[labels]).astype(np.int32)


def beside(first: Labels, second: Labels) -> Labels:
    """All of ``first``, and those regions of ``second`` that do not overlap it."""
    overlaps = np.isin(second, second[first > 0])
    added = np.where((second > 0) & ~overlaps, second + first.max(), 0)
    return np.where(first > 0, first, added).astype(np.int32)


def stroke(canvas: np.ndarray, start: Plane, headings: Plane, length: float, width: float) -> None:
    """Draw a curve of 1s from (x, y), in equal steps along the headings."""
    steps = np.c_[np.cos(headings), np.sin(headings)] * length / len(headings)
    path = np.vstack([start, start + steps.cumsum(0)])
    eighths = np.rint(8 * path).astype(np.int32)
    cv2.polylines(canvas, [eighths], False, 1, max(1, round(width)), shift=3)


def winding(random: Random, heading: float, bend: float) -> Plane:
    """Headings for `stroke` that drift, and curl to one side."""
    curl = random.rng.normal(0, bend)
    return heading + random.rng.normal(curl, min(bend, 0.1), 16).cumsum()
