"""``segment`` and ``measure`` with their defaults, warm, beside the peers in the same run."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tifffile
from scipy import ndimage
from skimage import data as pictures
from skimage.measure import regionprops_table
from skimage.segmentation import find_boundaries

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.runtime.arrays import Array

from . import peers
from .measures import match_score
from .report import header, row, timed
from .sets import cases

SHAPES = ((2048, 2048), (128, 256, 256))
PROPERTIES = (
    "label", "centroid", "area", "perimeter", "axis_major_length", "axis_minor_length",
    "eccentricity", "solidity", "intensity_mean", "intensity_std", "intensity_min", "intensity_max",
)  # fmt: skip


def boundary_map(shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Like a network's output: soft lines, with noise."""
    labels = samples.tissue(shape)[1]
    lines = ndimage.gaussian_filter(find_boundaries(labels).astype(np.float32), 1)
    noise = np.random.default_rng(0).standard_normal(shape, np.float32)
    return (1.4 * lines + 0.08 * noise).clip(0, 1), labels


class Work(NamedTuple):
    make: Callable[[tuple[int, ...]], tuple[Array, Array]]
    real_set: str
    options: dict[str, Any]
    peer: str
    peer_settings: tuple[float, ...]


WORKS = {
    "nuclei": Work(samples.nuclei, "dsb2018_fluo", {}, "voronoi_otsu", (5, 1)),
    "membranes": Work(samples.tissue, "zo1_hipsc_dlite", {}, "seeded_watershed", (4, 1)),
    "boundary map": Work(
        boundary_map, "plantseg_ovule_3d", {"content": "boundaries"}, "watershed_multicut", ()
    ),
}
COLUMNS = ("work", "peer", "ours, s", "peer, s", "times as fast", "our score", "peer's score")


def _compare(name: str, work: Work, image: Array, truth: Array, *, ignore_zero: bool) -> None:
    ours, result = timed(ep.segment, image, **work.options)
    theirs, other = timed(getattr(peers, work.peer), peers.scaled(image), *work.peer_settings)
    scores = (match_score(truth, one, ignore_zero=ignore_zero) for one in (result.labels, other))
    shape = " x ".join(map(str, image.shape))
    row(f"{name}, {shape}", work.peer, ours, theirs, f"{theirs / ours:.2g}", *scores)


def against_peers() -> None:
    header(*COLUMNS)
    for name, work in WORKS.items():
        for shape in SHAPES:
            _compare(name, work, *work.make(shape), ignore_zero=False)


def against_peers_on_real_images(data: Path) -> None:
    header(*COLUMNS)
    for work in WORKS.values():
        case = max(cases(data, work.real_set), key=lambda case: case.image.size)
        _compare(work.real_set, work, case.image, case.truth, ignore_zero=case.ignore_zero)


def measuring() -> None:
    image, labels = samples.tissue((1700, 1700))
    ours, table = timed(ep.measure, labels, image)
    theirs, _ = timed(regionprops_table, labels, image, PROPERTIES)
    header("regions", "ours, s", "regionprops_table, s", "times as fast")
    row(len(table), ours, theirs, f"{theirs / ours:.1f}")


def features() -> None:
    """Each feature on a small and a large image, to show which lags behind a plain run."""
    columns = []
    for side in (512, 2048):
        image, truth = samples.tissue((side, side), seed=1)
        colour = np.tile(pictures.immunohistochemistry(), (side // 512, side // 512, 1))
        result = ep.segment(image)
        seeds = result.measure()[["centroid_y_pixels", "centroid_x_pixels"]].to_numpy()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "image.tif")
            tifffile.imwrite(path, image, compression="zlib")
            segment = partial(ep.segment, image)
            works = {
                "plain": segment,
                "content and size given": partial(segment, settings=result.settings),
                "movie of four frames": partial(ep.segment, np.stack([image] * 4), axes="TYX"),
                "mask": partial(segment, mask=truth % 7 > 0),
                "supplied superpixels": partial(segment, superpixels=result.superpixels),
                "seeds": partial(segment, seeds=seeds),
                "grow": partial(ep.segment, samples.nuclei((side, side))[0], grow=5),
                "RGB": partial(ep.segment, colour),
                'content="color"': partial(ep.segment, colour, content="color"),
                "pixel graph": partial(segment, superpixels=False),
                "expansion solver": partial(segment, solver="expansion"),
                "tiles of half the side": partial(segment, tile=side // 2),
                "slider": partial(result.with_granularity, 0.3),
                "split": partial(result.split, seeds[40], seeds[40] + 2),
                "doubts": partial(result.doubts, 100),
                "neighbours": result.neighbours,
                "reading a TIFF": partial(ep.read, path),
                "writing labels": partial(
                    result.save_labels, path.with_name("labels.tif"), overwrite=True
                ),
            }
            columns.append({name: _timed_or_refused(work) for name, work in works.items()})
    header("feature", "512 x 512, s", "2048 x 2048, s")
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


def _timed_or_refused(work: partial) -> float | str:
    try:
        return timed(work)[0]
    except ValueError:
        return "refused"


PARTS = {"peers": against_peers, "measure": measuring, "features": features}
PARTS_WITH_DATA = {"real-peers": against_peers_on_real_images}
