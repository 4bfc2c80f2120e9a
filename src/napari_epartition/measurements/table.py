"""The tables of regions and of neighbouring pairs. Column names end in their units."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..images import boxes, units
from ..images.frames import Frame
from ..images.image import Image
from ..runtime.arrays import Array, Lazy
from ..runtime.progress import Progress, Steps
from ..runtime.schedule import scheduled
from ..runtime.threads import in_threads
from .blocks import INTENSITY, ON_EDGE, OUTLINE, Block, Surveyor, Totals
from .hulls import hull_sizes, starts_of

STAGE = "Measuring"
LAZY_BLOCK = {2: (1, 2048, 2048), 3: (128, 256, 256)}
BYTES_PER_PIXEL = 40
HULLS_AT_ONCE = {2: 20_000, 3: 50}


def unit_suffix(image: Image, power: int = 1) -> str:
    if image.spacing is None:
        return "voxels" if power == 3 else "pixels"
    name = (units.symbol(image.unit) or "units").replace("µ", "u")
    return re.sub(r"\W", "_", name) + str(power) * (power > 1)


def region_table(labels: Lazy, image: Image, *, with_intensity: bool = True) -> Steps[pd.DataFrame]:
    return _table(labels, image, with_intensity, None, _regions)


def neighbour_table(labels: Lazy, image: Image, boundary: Lazy | None) -> Steps[pd.DataFrame]:
    return _table(labels, image, False, boundary, _pairs)


def _table(
    labels: Lazy,
    image: Image,
    with_intensity: bool,
    boundary: Lazy | None,
    columns_of: Callable[[Surveyor, Block], Steps[dict[str, Array]]],
) -> Steps[pd.DataFrame]:
    if image.lacks_z_step:  # an estimate is good enough to segment by, but not to publish
        image = replace(image, spacing=None, unit=None)
    frames = []
    for time in range(image.sizes["T"]):
        frame = Frame(image, time)
        surveyor = Surveyor(labels, frame, with_intensity, boundary)
        if isinstance(labels, np.ndarray) and isinstance(image.data, np.ndarray):
            blocks = yield from in_threads(STAGE, surveyor.at_once, boxes.slabs(frame.shape, 16))
        else:
            sides = LAZY_BLOCK[frame.ndim]
            blocks = yield from scheduled(
                STAGE,
                surveyor,
                boxes.grid(frame.shape, sides),
                BYTES_PER_PIXEL * float(np.prod(sides)),
            )
        columns = yield from columns_of(surveyor, _joined(blocks))
        frames.append({"frame": np.full(len(columns["label"]), time)} | columns)
    return pd.DataFrame(
        {name: np.concatenate([frame[name] for frame in frames]) for name in frames[0]}
    )


def _joined(blocks: list[Block]) -> Block:
    ids, sums, maxima = (
        np.concatenate(parts, -1) for parts in zip(*(b.totals for b in blocks), strict=True)
    )
    order = np.argsort(ids, kind="stable")
    totals = Totals(ids[order], sums[:, order], maxima[:, order]).reduced()
    points, pairs = (
        np.concatenate([b.corners for b in blocks]),
        np.concatenate([b.pairs for b in blocks]),
    )
    order = np.lexsort(pairs.T[::-1])
    starts = starts_of(*pairs[order].T)
    borders = np.add.reduceat(np.concatenate([b.borders for b in blocks], 1)[:, order], starts, 1)
    return Block(
        totals, points[np.argsort(points[:, 0], kind="stable")], pairs[order[starts]], borders
    )


def _pairs(surveyor: Surveyor, block: Block) -> Steps[dict[str, Array]]:
    yield Progress(STAGE)
    frame, (lengths, weighted) = surveyor.frame, block.borders
    kind = "length" if frame.ndim == 2 else "area"
    size = f"border_{kind}_{unit_suffix(frame.image, frame.ndim - 1)}"
    columns = {"label": block.pairs[:, 0], "neighbour": block.pairs[:, 1], size: lengths}
    return (
        columns if surveyor.boundary is None else columns | {"border_strength": weighted / lengths}
    )


def _regions(surveyor: Surveyor, block: Block) -> Steps[dict[str, Array]]:
    frame, (ids, sums, maxima) = surveyor.frame, block.totals
    image, ndim = frame.image, frame.ndim
    voxel, length = np.array(image.voxel)[-ndim:], unit_suffix(image)
    pixels = sums[0]
    centroid = (sums[1:4] / pixels)[-ndim:]
    second = (sums[[[4, 5, 6], [5, 7, 8], [6, 8, 9]]] / pixels)[-ndim:, -ndim:]
    covariance = (second - centroid * centroid[:, None]).T * np.outer(voxel, voxel)
    variances = np.linalg.eigvalsh(covariance).clip(0)
    # Of the ellipse or ellipsoid with the same second moments.
    minor, major = np.sqrt(4 * (ndim + 2) * variances[:, [0, -1]].T)
    parts = np.split(block.corners, starts_of(block.corners[:, 0])[:: HULLS_AT_ONCE[ndim]][1:])
    hulls = yield from in_threads(
        STAGE, lambda part: hull_sizes(part, ndim), parts if len(ids) else []
    )

    size, outline = ("area", "perimeter") if ndim == 2 else ("volume", "surface")
    columns = {"label": ids}
    columns |= {
        f"centroid_{a}_{length}": c * step
        for a, c, step in zip("zyx"[-ndim:], centroid, voxel, strict=True)
    }
    columns |= {
        f"{size}_{unit_suffix(image, ndim)}": pixels * voxel.prod(),
        f"{outline}_{unit_suffix(image, ndim - 1)}": sums[OUTLINE],
        f"axis_major_{length}": major,
        f"axis_minor_{length}": minor,
        "eccentricity": np.sqrt(
            1 - np.divide(minor, major, out=np.ones(len(ids)), where=major > 0) ** 2
        ),
        "solidity": pixels / np.concatenate([np.zeros(0), *hulls]),
        "neighbours": np.bincount(np.searchsorted(ids, block.pairs.ravel()), minlength=len(ids)),
        "touches_edge": sums[ON_EDGE] > 0,
    }
    for channel, suffix in enumerate(_channel_suffixes(image) if surveyor.with_intensity else ()):
        n, total, squares = sums[INTENSITY + 3 * channel :][:3]
        n, origin = np.where(n > 0, n, np.nan), frame.origin[channel]
        high, low = np.where(n > 0, maxima[2 * channel :][:2], np.nan)
        spread = np.sqrt(np.maximum(squares / n - (total / n) ** 2, 0))
        values = {
            "mean": total / n + origin,
            "std": spread,
            "min": 0 - low,
            "max": high,
            "sum": total + n * origin,
        }
        columns |= {f"intensity_{name}{suffix}": value for name, value in values.items()}
    return columns


def _channel_suffixes(image: Image) -> Iterator[str]:
    total, names = image.sizes["C"], image.channel_names or ()
    if len(set(names)) == len(names) == total and total > 1:
        return (f"_{name}" for name in names)
    return (f"_c{channel}" * (total > 1) for channel in range(total))
