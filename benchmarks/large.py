"""Memory and time for large images, each in a process of its own."""

import math
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import zarr

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.contours import detected
from napari_epartition.contours.agreement import is_quick_enough
from napari_epartition.contours.preview import Preview
from napari_epartition.images import boxes

from .report import header, row


def peak_memory() -> int:
    """In bytes. Linux only."""
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def write_mosaic(path: Path, kind: str, shape: tuple[int, ...]) -> None:
    """A generated scene, mirrored to fill a zarr array."""
    scene = getattr(samples, kind)((1500, 1500) if len(shape) == 2 else (150,) * 3)[0]
    array = zarr.create_array(
        path,
        shape=shape,
        dtype="u2",
        chunks=(1024, 1024) if len(shape) == 2 else (128,) * 3,
        compressors=None,
    )
    for box in boxes.grid(shape, array.chunks):
        places = (np.arange(part.start, part.stop) % (2 * len(scene)) for part in box)
        array[box] = scene[np.ix_(*(np.minimum(i, 2 * len(scene) - 1 - i) for i in places))]


class Measured(NamedTuple):
    seconds: float
    base: int  # bytes
    peak: int
    regions: int
    slowest_merge: float
    slowest_split: float
    slider: float
    is_quick: bool


def _slowest_edits(result: ep.Result) -> tuple[float, float]:
    """Until the changed place has been read back, as a viewer does."""
    shape = np.array(result.labels.shape)
    seconds = {"merge": [0.0], "split": [0.0]}
    for share in np.linspace(0.1, 0.9, 6):
        corner = (share * (shape - 64)).astype(int)
        near = tuple(slice(start, start + 64) for start in corner)
        labels = np.asarray(result.labels[near])
        first = np.argwhere(labels[..., 1:] != labels[..., :-1])[99] + corner
        second = first + np.eye(len(shape), dtype=int)[-1]
        for kind, found in seconds.items():
            start = time.perf_counter()
            result = getattr(result, kind)(first, second)
            np.asarray(result.labels[near])
            found.append(time.perf_counter() - start)
    return max(seconds["merge"]), max(seconds["split"])


def measure(path: Path, *, in_memory: bool, is_quick: bool | None) -> Measured:
    """``is_quick`` fixes the detector, which is otherwise chosen from the sample."""
    image = zarr.open_array(path, mode="r")
    image = image[:] if in_memory else image
    _slowest_edits(ep.segment(samples.tissue((128, 128))[0]))
    base = peak_memory()
    start = time.perf_counter()
    chosen = []

    def choose(preview: Preview) -> bool:
        is_enough = is_quick_enough(preview)
        chosen.append(is_enough if is_quick is None else is_quick)
        return chosen[-1]

    with mock.patch.object(detected, "is_quick_enough", choose):
        result = ep.segment(image, out=None if in_memory else path.with_name("labels.zarr"))
    seconds = time.perf_counter() - start
    peak_of_run = peak_memory()
    merge, split = _slowest_edits(result)
    start = time.perf_counter()
    result.with_granularity(-0.2)
    slider = time.perf_counter() - start
    peak = peak_of_run if in_memory else peak_memory()
    regions = result.reports[0].count
    return Measured(seconds, base, peak, regions, merge, split, slider, chosen[0])


def run(shape: tuple[int, ...], *, in_memory: bool, is_quick: bool | None = None) -> Measured:
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        path = Path(folder, "image.zarr")
        write_mosaic(path, "tissue", shape)
        return pool.submit(measure, path, in_memory=in_memory, is_quick=is_quick).result()


def whole() -> None:
    header("tissue in memory", "ns a pixel", "peak bytes a pixel over the base")
    for shape in ((2048, 2048), (6480, 6480), (128, 256, 256), (256, 480, 480)):
        found = run(shape, in_memory=True)
        pixels = math.prod(shape)
        pace = 1e9 * found.seconds / pixels
        row(" x ".join(map(str, shape)), round(pace), round((found.peak - found.base) / pixels))


def _stored(shape: tuple[int, ...], small: tuple[int, ...]) -> None:
    found = run(shape, in_memory=False)
    pace_in_memory = run(small, in_memory=True, is_quick=found.is_quick).seconds / math.prod(small)
    header(
        "tissue, stored",
        "regions",
        "detector",
        "peak GB",
        "seconds",
        "times the pace in memory",
        "slowest merge, s",
        "slowest split, s",
        "slider, s",
    )
    row(
        " x ".join(map(str, shape)),
        f"{found.regions:,}",
        "quick" if found.is_quick else "full",
        f"{found.peak / 1e9:.2f}",
        round(found.seconds),
        f"{found.seconds / math.prod(shape) / pace_in_memory:.2f}",
        found.slowest_merge,
        found.slowest_split,
        round(found.slider),
    )


PARTS = {
    "whole": whole,
    "plane": partial(_stored, (20_000, 20_000), (4096, 4096)),
    "volume": partial(_stored, (512, 1024, 1024), (256, 256, 256)),
}
