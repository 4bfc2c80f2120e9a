"""Memory and time for large images, each in a process of its own."""

from __future__ import annotations

import multiprocessing
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import zarr

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.graph import seams
from napari_epartition.images import boxes
from napari_epartition.runtime.monitor import Progress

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


def measure(path: Path, *, in_memory: bool) -> dict[str, float]:
    image = zarr.open_array(path, mode="r")
    image = image[:] if in_memory else image
    ep.segment(samples.tissue((128, 128))[0])
    base, stages, last, found = (
        peak_memory(),
        Counter[str](),
        ["", time.perf_counter()],
        {"edges": 0},
    )
    stitch = seams.stitch

    def counted(*args: object) -> tuple:
        joined = stitch(*args)
        found["edges"] = len(joined[0].graph.edges)
        return joined

    def note(event: Progress) -> None:
        stages[last[0]] += time.perf_counter() - last[1]
        last[:] = event.stage, time.perf_counter()

    seams.stitch = counted
    result = ep.segment(
        image, progress=note, out=None if in_memory else path.with_name("labels.zarr")
    )
    note(Progress(""))
    writing = stages["Writing labels"] + stages["Writing the pyramid"]
    times = {"work": stages.total() - writing, "all": stages.total()}
    return found | times | {"base": base, "peak": peak_memory(), "regions": result.reports[0].count}


def run(kind: str, shape: tuple[int, ...], *, in_memory: bool) -> dict[str, float]:
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        write_mosaic(path := Path(folder, "image.zarr"), kind, shape)
        return pool.submit(measure, path, in_memory=in_memory).result()


def whole(_: Path) -> None:
    header("tissue in memory", "ns a pixel", "peak bytes a pixel over the base")
    for shape in ((2048, 2048), (6480, 6480), (128, 256, 256), (256, 480, 480)):
        found, pixels = run("tissue", shape, in_memory=True), np.prod(shape)
        row(
            " x ".join(map(str, shape)),
            round(1e9 * found["all"] / pixels),
            round((found["peak"] - found["base"]) / pixels),
        )


def tiled(_: Path) -> None:
    header(
        "tissue by tiles",
        "regions",
        "reduced edges",
        "peak GB",
        "seconds",
        "ns a pixel before writing",
        "times that in memory",
    )
    for shape, small in (((20_000, 20_000), (4096, 4096)), ((512, 1024, 1024), (256, 256, 256))):
        found, plain = run("tissue", shape, in_memory=False), run("tissue", small, in_memory=True)
        pace = found["work"] / np.prod(shape)
        counts = (f"{found[name]:,}" for name in ("regions", "edges"))
        ratio = pace / (plain["all"] / np.prod(small))
        row(
            " x ".join(map(str, shape)),
            *counts,
            f"{found['peak'] / 1e9:.2f}",
            round(found["all"]),
            round(1e9 * pace),
            f"{ratio:.2f}",
        )


PARTS = {"whole": whole, "tiled": tiled}
