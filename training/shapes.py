"""Label images: scattered objects, and tissue that fills the field."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np
from scipy import ndimage
from skimage.measure import label
from skimage.segmentation import find_boundaries

from .textures import SIDE, Dice, Labels, Plane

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


def _warped(dice: Dice, size: float, amount: float, ragged: float = 0) -> Plane:
    shift = [
        amount * size * dice.field(size * 1.2) + ragged * size * dice.field(size / 4) for _ in "yx"
    ]
    return GRID + np.stack(shift)


def _frame(grid: Plane, centre: Plane, reach: float, turn: float) -> tuple[Window, Plane, Plane]:
    """A window about a centre, and coordinates in it along and across a direction."""
    rows, columns = (slice(max(0, int(c - reach)), max(0, int(c + reach) + 1)) for c in centre)
    y, x = grid[0][rows, columns] - float(centre[0]), grid[1][rows, columns] - float(centre[1])
    cos, sin = float(np.cos(turn)), float(np.sin(turn))
    return (rows, columns), cos * x + sin * y, cos * y - sin * x


def _places(dice: Dice, radii: Plane, clumping: float, gap: float) -> Iterator[tuple[Plane, float]]:
    """Centres by dart throwing: a share of them is thrown right beside an earlier one."""
    centres, kept, n = np.zeros((len(radii), 2)), np.zeros(len(radii)), 0
    for radius in radii.tolist():
        darts = dice.rng.uniform(-radius / 2, SIDE + radius / 2, (6, 2))
        if n and dice.chance(clumping):
            other, turn = dice.rng.integers(n, size=6), dice.rng.uniform(0, 7, 6)
            apart = (radius + kept[other]) * gap * dice.even(1.01, 1.2)
            darts = centres[other] + np.c_[np.cos(turn), np.sin(turn)] * apart[:, None]
        room = np.linalg.norm(darts[:, None] - centres[:n], axis=2) >= gap * (radius + kept[:n])
        if (free := room.all(1)).any():
            centres[n], kept[n] = darts[free.argmax()], radius
            yield centres[n], radius
            n += 1


def scatter(dice: Dice, size: float, form: str = "round", cover: float | None = None) -> Labels:
    """Objects on a background. ``form`` is round, rod or spread (with processes)."""
    cover = cover or (dice.log(0.01, 0.2) if dice.chance(0.3) else dice.even(0.15, 1.0))
    count = 1 + int(cover * (SIDE + size) ** 2 / (0.785 * size**2))
    radii = size / 2 * np.exp(dice.rng.normal(0, dice.log(0.05, 0.35), count))
    longest = {"round": dice.log(1.05, 3.2), "rod": dice.even(2.5, 8), "spread": dice.even(1.5, 6)}[
        form
    ]
    lumpy = dice.even(0.06, 0.2) if form == "spread" else dice.maybe(0.75, 0, 0.06)
    warp = dice.even(0.04, 0.12) if form == "spread" else dice.maybe(0.7, 0, 0.06)
    grid = _warped(dice, size, warp, warp * dice.even(0, 0.3))
    heading, disorder, stacked = dice.even(0, 4), dice.log(0.15, 6), dice.chance(0.35)
    labels, best = np.zeros((SIDE, SIDE), np.int32), np.ones((SIDE, SIDE), np.float32)
    gap = dice.even(0.72, 1.05) if form != "rod" else dice.even(0.55, 0.9)
    for index, (centre, radius) in enumerate(_places(dice, radii, dice.even(0, 0.85), gap), 1):
        long = dice.log(2 if form == "rod" else 1, longest) ** 0.5
        reach = radius * long * (1.25 + 4 * lumpy) + 2 * warp * size
        window, u, v = _frame(grid, centre, reach, heading + disorder * dice.rng.normal())
        if form == "rod":
            half = 0.9 * radius / long
            extent = np.hypot(np.maximum(np.abs(u) - half * (long**2 - 1), 0), v) / half
        else:
            u, v = u / (radius * long), v * long / radius
            angle = np.arctan2(v, u)
            waves = sum(
                dice.rng.normal() * np.cos(k * angle + dice.even(0, 7)) * 2 / k
                for k in (2, 3, 4, 5)
            )
            extent = np.hypot(u, v) * np.exp(-lumpy * waves)
        inside, taken = extent < 1, labels[window] > 0
        if (inside & taken).sum() > (0.12 if form == "rod" else 0.35) * inside.sum():
            continue
        wins = inside & ~taken if stacked else extent < best[window]
        labels[window][wins], best[window][wins] = index, extent[wins]
    return _whole(labels, (size / 5) ** 2)


def stars(dice: Dice, size: float) -> Labels:
    """Cells stretched between a few points of attachment, with hollow sides and thin tips."""
    count = 1 + int(dice.even(0.08, 1.1) * (SIDE + size) ** 2 / (0.785 * size**2))
    radii = size / 2 * np.exp(dice.rng.normal(0, 0.25, count))
    labels = np.zeros((SIDE, SIDE), np.int32)
    heading, disorder, longest = dice.even(0, 4), dice.log(0.2, 4), dice.even(1.5, 7)
    along = np.linspace(0, 1, 8)[:, None]
    for index, (centre, radius) in enumerate(_places(dice, radii, dice.even(0, 0.8), 0.75), 1):
        n = int(dice.rng.integers(4, 8))
        tips = np.exp(
            2j * np.pi * (np.arange(n) + dice.rng.uniform(-0.3, 0.3, n)) / n
        ) * dice.rng.uniform(0.7, 1.6, n)
        following = np.roll(tips, -1)
        bend = (tips + following) / 2 * dice.rng.uniform(0.25, 1.2, n)
        outline = (
            (1 - along) ** 2 * tips + 2 * along * (1 - along) * bend + along**2 * following
        ).T.ravel()
        long = dice.log(1, longest) ** 0.5
        outline = outline.real * long + 1j * (
            outline.imag / long + dice.even(-0.1, 0.1) * (outline.real * long) ** 2
        )
        outline *= 1.2 * radius * np.exp(1j * (heading + disorder * dice.rng.normal()))
        points = np.rint(8 * (np.c_[outline.real, outline.imag] + centre)).astype(np.int32)
        inside = cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [points], 1, shift=3) > 0
        if np.count_nonzero(labels[inside]) < 0.25 * inside.sum():
            labels[inside & (labels == 0)] = index
    return _whole(labels, (size / 3.5) ** 2)


def fused(dice: Dice, labels: Labels, share: float) -> Labels:
    """Join about a share of the neighbouring cells, into branched and hollow shapes."""
    return _whole(1 + dice.each(labels, 0, 1 / share).astype(np.int32), 1)


def mosaic(dice: Dice, size: float, variety: float, warp: float, ragged: float = 0) -> Labels:
    """Cells that fill the field. ``variety`` is the spread of their log diameters."""
    count = 3 + int(2 * (SIDE + size) ** 2 / (0.785 * size**2) / np.exp(variety**2))
    radii = size / 2 * np.exp(dice.rng.normal(0, variety, count).clip(-1.2, 1.7))
    radii[: count // 2] = np.sort(radii[: count // 2])[::-1]
    grid = _warped(dice, size, warp, ragged)
    longest, heading, disorder = dice.log(1.02, 2 + 3 * variety), dice.even(0, 4), dice.log(0.05, 3)
    labels, best = np.zeros((SIDE, SIDE), np.int32), np.full((SIDE, SIDE), np.inf, np.float32)
    shared = dice.log(1, longest) ** 0.5
    for index, (centre, radius) in enumerate(_places(dice, radii, 0.3, dice.even(0.62, 0.88)), 1):
        long = dice.log(1, longest) ** 0.5 if variety > 0.25 else shared
        turn = heading + (disorder * dice.rng.normal() if variety > 0.25 else 0)
        window, u, v = _frame(grid, centre, (radius + 1.2 * size) * long, turn)
        gap = np.hypot(u / long, v * long) - radius
        wins = gap < best[window]
        labels[window][wins], best[window][wins] = index, gap[wins]
    return _filled(_whole(labels, (size / 5) ** 2))


def files(dice: Dice, size: float) -> Labels:
    """Cells in rows, as in a root or a leaf, down to an exact grid."""
    turn, long = dice.maybe(0.6, 0, 3.2), np.exp(dice.maybe(0.6, 0, 0.7))
    _, u, v = _frame(_warped(dice, size, dice.maybe(0.6, 0, 0.08)), np.zeros(2), 2 * SIDE, turn)
    side, jitter = 0.886 * size, dice.maybe(0.7, 0.1, 0.5)

    def bins(x: Plane) -> Labels:
        return np.searchsorted(
            np.cumsum(1 + dice.rng.uniform(-jitter, jitter, 400)) - 200 + dice.even(0, 1), x
        )

    row = bins(v * long / side)
    column = bins(u / long / side + dice.each(row, 0, 30 * (jitter > 0)))
    return _filled(_whole(1 + row * 500 + column, 6))


def _whole(labels: Labels, least: float) -> Labels:
    """Connected regions, without the crumbs."""
    pieces = label(labels, connectivity=1)
    return np.where(np.bincount(pieces.ravel())[pieces] >= least, pieces, 0).astype(np.int32)


def _filled(labels: Labels) -> Labels:
    if labels.all() or not labels.any():
        return np.maximum(labels, 1)
    return labels[
        tuple(
            ndimage.distance_transform_edt(labels == 0, return_distances=False, return_indices=True)
        )
    ]
