"""``segment`` and ``measure`` with their defaults, warm, beside the peers in the same run."""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage
from skimage import data as pictures
from skimage.measure import regionprops_table
from skimage.segmentation import find_boundaries

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.images.tiff import write_labels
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


def against_peers(data: Path) -> None:
    works = {
        "nuclei": (samples.nuclei, {}, "voronoi_otsu", (5, 1)),
        "membranes": (samples.tissue, {}, "seeded_watershed", (4, 1)),
        "boundary map": (boundary_map, {"content": "boundaries"}, "watershed_multicut", ()),
    }
    header("work", "peer", "ours, s", "peer, s", "times as fast", "our score", "peer's score")

    def compare(
        name: str, kind: str, image: Array, truth: Array, *, ignore_zero: bool = False
    ) -> None:
        _, options, peer, settings = works[kind]
        ours, result = timed(ep.segment, image, **options)
        theirs, other = timed(getattr(peers, peer), peers.scaled(image), *settings)
        scores = (
            match_score(truth, found, ignore_zero=ignore_zero) for found in (result.labels, other)
        )
        row(name, peer, ours, theirs, f"{theirs / ours:.1f}", *scores)

    for kind, (make, *_) in works.items():
        for shape in SHAPES:
            compare(f"{kind}, {' x '.join(map(str, shape))}", kind, *make(shape))
    for kind, name in (
        ("nuclei", "dsb2018_fluo"),
        ("membranes", "zo1_hipsc_dlite"),
        ("boundary map", "plantseg_ovule_3d"),
    ):
        case = max(cases(data, name), key=lambda case: case.image.size)
        compare(
            f"{name}, {' x '.join(map(str, case.image.shape))}",
            kind,
            case.image,
            case.truth,
            ignore_zero=case.ignore_zero,
        )


def measuring(_: Path) -> None:
    image, labels = samples.tissue((1700, 1700))
    ours, table = timed(ep.measure, labels, image)
    theirs, _ = timed(regionprops_table, labels, image, PROPERTIES)
    header("regions", "ours, s", "regionprops_table, s", "times as fast")
    row(len(table), ours, theirs, f"{theirs / ours:.1f}")


def features(_: Path) -> None:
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
                    write_labels, path.with_name("labels.tif"), result.labels, result.fitted.image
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
