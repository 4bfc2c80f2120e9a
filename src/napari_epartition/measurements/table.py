"""The tables of regions and of neighbouring pairs. Column names end in their units."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..images import boxes, units
from ..images.frames import Frame
from ..images.image import Image
from ..runtime.arrays import Array, Box, Lazy
from ..runtime.cluster import scheduled
from ..runtime.threads import in_threads
from . import compartments
from .background import background_levels
from .blocks import Block, BlockMeasurer, Totals, joined
from .compartments import CompartmentMeasurer, Compartments
from .hulls import hull_sizes, starts_of
from .outlines import GRAZED
from .pairs import borders_in, joined_borders

STAGE = "Measuring"
LAZY_BLOCK = {2: (1, 2048, 2048), 3: (128, 256, 256)}
BYTES_PER_PIXEL = 40
HULLS_AT_ONCE = {2: 20_000, 3: 50}

type Columns = dict[str, Array]


def unit_suffix(image: Image, power: int = 1) -> str:
    if image.spacing is None:
        return "voxels" if power == 3 else "pixels"
    symbol = (units.symbol(image.unit) or "units").replace("µ", "u")
    name = re.sub(r"\W", "_", symbol)
    return name if power == 1 else f"{name}{power}"


class Further(NamedTuple):
    """What a segmentation knows besides its labels."""

    nucleus_mask: Lazy | None = None
    edge_cells: Lazy | None = None  # which were dropped, but still count as neighbours
    shown: Sequence[Frame] = ()  # the frames, with their flaws marked


def region_table(
    labels: Lazy, image: Image, further: Further | None = None, *, with_intensity: bool = True
) -> pd.DataFrame:
    further = further or Further()
    by_frame = []
    for frame in _frames(image):
        shown = further.shown[frame.time] if further.shown else None
        frame.inner = shown.inner if shown else None
        measurer = BlockMeasurer(labels, frame, with_intensity, edge_cells=further.edge_cells)
        block = joined(_in_blocks(measurer, labels, frame))
        columns = _shape_columns(block, _hulls(block, frame.ndim), frame)
        if with_intensity:
            ids = block.totals.ids
            background = background_levels(frame, labels, shown)
            columns |= _intensity_columns(block.totals, frame)
            if further.nucleus_mask is not None:
                work = CompartmentMeasurer(labels, further.nucleus_mask, frame, ids)
                found = compartments.joined(
                    _in_blocks(work, labels, frame), len(ids), len(background)
                )
                columns |= _compartment_columns(found, background, frame)
            for suffix, level in zip(_channel_suffixes(frame.image), background, strict=True):
                columns[f"background{suffix}"] = np.full(len(ids), level)
        by_frame.append(columns)
    return _table(by_frame)


def neighbour_table(labels: Lazy, image: Image, boundary: Lazy | None) -> pd.DataFrame:
    by_frame = []
    for frame in _frames(image):
        work = partial(borders_in, labels, boundary, frame)
        borders = joined_borders(_in_blocks(work, labels, frame))
        kind = "length" if frame.ndim == 2 else "area"
        columns = {
            "label": borders.label,
            "neighbour": borders.neighbour,
            f"border_{kind}_{unit_suffix(frame.image, frame.ndim - 1)}": borders.length,
        }
        if boundary is not None:
            columns["border_strength"] = borders.strength / borders.length
        by_frame.append(columns)
    return _table(by_frame)


def _frames(image: Image) -> Iterator[Frame]:
    if image.lacks_z_step:  # an estimate is good enough to segment by, but not to publish
        image = replace(image, spacing=None, unit=None)
    return (Frame(image, time) for time in range(image.sizes["T"]))


def _table(by_frame: list[Columns]) -> pd.DataFrame:
    rows = [len(columns["label"]) for columns in by_frame]
    table = {"frame": np.arange(len(rows)).repeat(rows)}
    for name in by_frame[0]:
        table[name] = np.concatenate([columns[name] for columns in by_frame])
    return pd.DataFrame(table)


def _in_blocks[R](work: Callable[[Box], R], labels: Lazy, frame: Frame) -> list[R]:
    if isinstance(labels, np.ndarray) and isinstance(frame.image.data, np.ndarray):
        return in_threads(STAGE, work, boxes.slabs(frame.shape, 16))
    sides = LAZY_BLOCK[frame.ndim]
    memory = BYTES_PER_PIXEL * math.prod(sides)
    return scheduled(STAGE, work, boxes.grid(frame.shape, sides), memory)


def _hulls(block: Block, ndim: int) -> Array:
    """The pixels in each region's convex hull."""
    if len(block.totals.ids) == 0:
        return np.zeros(0)
    firsts = starts_of(block.corners[:, 0])[:: HULLS_AT_ONCE[ndim]]
    parts = np.split(block.corners, firsts[1:])
    sizes = in_threads(STAGE, lambda part: hull_sizes(part, ndim), parts)
    return np.concatenate(sizes)


def _shape_columns(block: Block, hulls: Array, frame: Frame) -> Columns:
    totals = block.totals
    image = frame.image
    ndim = frame.ndim
    used = slice(-ndim, None)  # of (z, y, x)
    voxel = np.array(image.voxel)[used]
    centroid = totals.positions[used] / totals.pixels
    covariance = totals.products[used, used] / totals.pixels - centroid * centroid[:, None]
    variances = np.linalg.eigvalsh(covariance.T * np.outer(voxel, voxel)).clip(0)
    # Of the ellipse or ellipsoid with the same second moments, shortest first.
    minor, *_, major = np.sqrt(4 * (ndim + 2) * variances.T)
    roundness = np.divide(minor, major, out=np.ones(len(major)), where=major > 0)
    touching = block.pairs.ravel()
    in_pairs = np.searchsorted(totals.ids, touching[touching > 0])

    grazed = GRAZED * image.pixel if ndim == 2 else 0

    length = unit_suffix(image)
    size = "area" if ndim == 2 else "volume"
    outline = "perimeter" if ndim == 2 else "surface"
    columns = {"label": totals.ids}
    if image.interval and "T" in image.label_axes:
        columns["time_s"] = np.full(len(totals.ids), frame.time * image.interval)
    for axis, position, step in zip("zyx"[used], centroid, voxel, strict=True):
        columns[f"centroid_{axis}_{length}"] = position * step
    if any(image.origin[used]):
        for axis, start in zip("zyx"[used], image.origin[used], strict=True):
            columns[f"position_{axis}_{length}"] = columns[f"centroid_{axis}_{length}"] + start
    return columns | {
        f"{size}_{unit_suffix(image, ndim)}": totals.pixels * voxel.prod(),
        f"{outline}_{unit_suffix(image, ndim - 1)}": totals.outline + grazed,
        f"axis_major_{length}": major,
        f"axis_minor_{length}": minor,
        "eccentricity": np.sqrt(1 - roundness**2),
        "solidity": totals.pixels / hulls,
        "neighbours": np.bincount(in_pairs, minlength=len(totals.ids)),
        "touches_edge": totals.on_edge > 0,
    }


def _intensity_columns(totals: Totals, frame: Frame) -> Columns:
    has_values = totals.finite > 0
    pixels = np.where(has_values, totals.finite, np.nan)
    origin = frame.origin[:, None]
    mean = totals.total / pixels
    measures = {
        "mean": mean + origin,
        "std": np.sqrt(np.maximum(totals.squares / pixels - mean**2, 0)),
        "min": np.where(has_values, totals.lowest, np.nan),
        "max": np.where(has_values, totals.highest, np.nan),
        "sum": totals.total + pixels * origin,
    }
    return {
        f"intensity_{name}{suffix}": values[channel]
        for channel, suffix in enumerate(_channel_suffixes(frame.image))
        for name, values in measures.items()
    }


def _compartment_columns(found: Compartments, background: Array, frame: Frame) -> Columns:
    image = frame.image
    size = f"{'area' if frame.ndim == 2 else 'volume'}_{unit_suffix(image, frame.ndim)}"
    pixel = math.prod(image.voxel[-frame.ndim :])
    means = compartments.means(found)
    ratios = compartments.ratios(found, background)
    parts = {"nucleus": compartments.NUCLEUS, "cytoplasm": compartments.CYTOPLASM}
    whole = compartments.WHOLE
    columns = {"nuclei": compartments.count_nuclei(found)}
    columns["has_nucleus"] = found.pixels[:, compartments.NUCLEUS, whole] > 0
    for name, part in parts.items():
        columns[f"{name}_{size}"] = found.pixels[:, part, whole] * pixel
    for channel, suffix in enumerate(_channel_suffixes(image)):
        for name, part in parts.items():
            columns[f"{name}_intensity_mean{suffix}"] = means[channel, :, part, whole]
            columns[f"{name}_intensity_sum{suffix}"] = found.total[channel, :, part, whole]
        columns[f"nucleus_to_cytoplasm{suffix}"] = ratios[channel]
    return columns


def _channel_suffixes(image: Image) -> list[str]:
    total = image.sizes["C"]
    if total == 1:
        return [""]
    names = image.channel_names or ()
    if len(set(names)) == len(names) == total:
        return [f"_{name}" for name in names]
    return [f"_c{channel}" for channel in range(total)]
