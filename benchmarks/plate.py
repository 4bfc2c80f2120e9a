"""A plate through a folder run, beside the same calls to the API; and writing a correction back."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.batch import reviewing
from napari_epartition.batch.project import Project
from napari_epartition.corrections.correction import Correction
from napari_epartition.results.editing import replayed

from .report import header, row, timed
from .waiting import EPARTITION

SCENES = 8  # each is shifted to give further fields


def write_fields(folder: Path, count: int, side: int) -> list[Path]:
    folder.mkdir()
    scenes = [samples.nuclei((side, side), seed=seed)[0] for seed in range(SCENES)]
    paths = []
    for number in range(count):
        nuclei = np.roll(scenes[number % SCENES], number, axis=0)
        field = np.stack([nuclei, nuclei // 2])
        paths.append(folder / f"{number}.tif")
        tifffile.imwrite(paths[-1], field, imagej=True, metadata={"axes": "CYX"})
    return paths


def run_folder(images: Path, out: Path) -> tuple[float, float]:
    """Seconds, and the peak memory in GB."""
    start = time.perf_counter()
    command = [EPARTITION, "segment", images, "--out", out]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"The run of {images} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


def through_the_api(paths: list[Path], settings: Path, out: Path) -> float:
    out.mkdir()
    start = time.perf_counter()
    for path in paths:
        result = ep.segment(path, settings=settings)
        result.save_labels(out / path.name)
        result.measure().to_csv(out / f"{path.stem}.csv")
    return time.perf_counter() - start


def plate() -> None:
    header("fields of 1024 x 1024", "folder run, s", "API, s", "ratio", "peak GB")
    for count in (48, 384):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            paths = write_fields(folder / "images", count, 1024)
            seconds, peak = run_folder(folder / "images", folder / "out")
            api = through_the_api(paths, folder / "out" / "settings.toml", folder / "api")
        row(count, f"{seconds:.0f}", f"{api:.0f}", f"{seconds / api:.2f}", f"{peak:.2f}")


def write_back() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_fields(folder / "images", 1000, 512)
        run_folder(folder / "images", folder / "out")
        project = Project(folder / "out")
        first = reviewing.open_image(project, "500")
        place = np.argwhere(np.asarray(first.labels.levels[0].data) == 9)[0]
        now = replayed(first, [Correction.at(first.image, "delete", [place])])
        seconds, _ = timed(reviewing.write_back, project, "500", first, now)
    header("wait", "seconds")
    row("One corrected image written back, among 1,000 of 512 x 512", seconds)


PARTS = {"plate": plate, "write-back": write_back}
