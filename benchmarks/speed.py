"""``segment`` and ``measure`` with their defaults, warm, beside the peers in the same run."""

import math
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile
from scipy import ndimage, stats
from skimage import data as pictures
from skimage.measure import regionprops_table
from skimage.segmentation import find_boundaries

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.runtime.arrays import Array

from . import peers
from .earlier import release
from .report import header, row, timed
from .sets import cases

EARLIER = "24138cb"
PLANE = (2048, 2048)
VOLUME = (128, 256, 256)
REAL_NUCLEI = ("dsb2018_fluo", "dsb2018_histology", "coelho_3t3")
REAL_MEMBRANES = ("zo1_hipsc_dlite", "epithelium_sugimura")
MOST_IMAGES = 15  # of each real set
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


def _cells_with_nuclei(shape: tuple[int, ...]) -> Array:
    walls, cells = samples.tissue(shape, 50)
    insides = ndimage.morphological_gradient(cells, 25) == 0
    stain = ndimage.gaussian_filter(insides.astype(np.float32), 2)
    noise = np.random.default_rng(0).standard_normal(shape, np.float32)
    return np.stack([stain + 0.05 * noise, walls])


class Work(NamedTuple):
    name: str
    images: list[Array]
    peer: Callable[[Array], Array]
    content: str | None = None


def _generated() -> Iterator[Work]:
    for shape, size in ((PLANE, 12), (PLANE, 21), (PLANE, 45), (VOLUME, 21)):
        peer = partial(peers.voronoi_otsu, spot_sigma=size * 5 / 28, outline_sigma=1)
        yield Work(
            f"Nuclei of {size} pixels, {len(shape)}D", [samples.nuclei(shape, size)[0]], peer
        )
    for shape in (PLANE, VOLUME):
        yield Work(f"Membranes, {len(shape)}D", [samples.tissue(shape)[0]], peers.seeded_watershed)
    for shape in (PLANE, VOLUME):
        images = [boundary_map(shape)[0]]
        yield Work(f"Boundary map, {len(shape)}D", images, peers.watershed_multicut, "boundaries")


def _real(data: Path) -> Iterator[Work]:
    for name in (*REAL_NUCLEI, *REAL_MEMBRANES):
        images = [case.image for case in cases(data, name)]
        peer = peers.voronoi_otsu if name in REAL_NUCLEI else peers.seeded_watershed
        yield Work(name, images[:: math.ceil(len(images) / MOST_IMAGES)], peer)


def _compare(works: Iterable[Work]) -> None:
    """Of several images, the geometric mean."""
    header("work", "ours, s", "peer, s", "times as fast", f"{EARLIER}, s", "times as fast")
    real_nuclei = []
    with release(EARLIER) as earlier:
        for work in works:
            options = {"content": work.content} if work.content else {}
            times = [
                (
                    timed(ep.segment, image, **options)[0],
                    timed(work.peer, peers.scaled(image))[0],
                    earlier(image, options),
                )
                for image in work.images
            ]
            _row_of(work.name, times)
            if work.name in REAL_NUCLEI:
                real_nuclei.append(stats.gmean(times))
    if real_nuclei:
        _row_of("The real nuclei together", real_nuclei)


def _row_of(name: str, times: Sequence[Sequence[float]]) -> None:
    ours, peer, before = stats.gmean(times).tolist()
    row(name, ours, peer, f"{peer / ours:.2f}", before, f"{before / ours:.2f}")


def against_peers() -> None:
    _compare(_generated())


def against_peers_on_real_images(data: Path) -> None:
    _compare(_real(data))


def against_cellpose() -> None:
    image = samples.nuclei((1024, 1024))[0]
    ours, _ = timed(ep.segment, image)
    theirs, _ = timed(peers.cellpose_network(), peers.scaled(image))
    header("1024 x 1024: ours, s", "Cellpose 3's network alone, s", "times as fast")
    row(ours, theirs, f"{theirs / ours:.0f}")


def growth() -> None:
    """Ten times the pixels, with 100 and with 1,000 corrections."""
    times = []
    for width, count in ((1024, 100), (10_240, 1000)):
        result = ep.segment(np.tile(samples.tissue((1024, 1024))[0], (1, width // 1024)))
        doubts, _ = timed(result.doubts, 100)
        centres = result.measure()[["centroid_y_pixels", "centroid_x_pixels"]].to_numpy()
        inner = centres[((centres > 20) & (centres < (1000, width - 20))).all(1)]
        for centre in inner[:: len(inner) // count][:count]:
            result = result.split(centre - 3, centre + 3)
        times.append((doubts, timed(result.with_granularity, 0.2)[0]))
    header("work", "small, s", "ten times the size, s", "times as long")
    for name, small, large in zip(("Doubts", "The slider"), *times, strict=True):
        row(name, small, large, f"{large / small:.1f}")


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
        cells = _cells_with_nuclei((side, side))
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
                "cells with nuclei": partial(ep.segment, cells, axes="CYX", nuclei=0),
                "those nuclei alone": partial(ep.segment, cells[0]),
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


PARTS = {
    "peers": against_peers,
    "cellpose": against_cellpose,
    "growth": growth,
    "measure": measuring,
    "features": features,
}
PARTS_WITH_DATA = {"real-peers": against_peers_on_real_images}
