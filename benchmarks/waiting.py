"""What a user waits for: start-up, and the command line."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tifffile

import napari_epartition as ep
from napari_epartition import samples

from .report import header, row, timed

EPARTITION = Path(sys.executable).with_name("epartition")


def quietly(*command: object, **environment: str) -> None:
    subprocess.run(
        list(map(str, command)), env=os.environ | environment, check=True, capture_output=True
    )


def start_up() -> None:
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "image.npy"), image := samples.tissue((256, 256))[0])
        first = (
            sys.executable,
            "-c",
            f"import numpy, napari_epartition as ep; ep.segment(numpy.load({str(path)!r}))",
        )
        header("wait", "seconds")
        row("256 x 256 through the API", timed(ep.segment, image)[0])
        row(
            "import napari_epartition",
            timed(quietly, sys.executable, "-c", "import napari_epartition")[0],
        )
        row("epartition --help", timed(quietly, EPARTITION, "--help")[0])
        row("first result in a new process", timed(quietly, *first)[0])
        row(
            "the same with compilation",
            timed(lambda: quietly(*first, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)))[0],
        )


def folder_of_files() -> None:
    images = [samples.nuclei((256, 256), seed=seed)[0] for seed in range(200)]
    with tempfile.TemporaryDirectory() as folder:
        for number, image in enumerate(images):
            tifffile.imwrite(Path(folder, f"{number}.tif"), image)

        def command(path: Path | str) -> None:
            quietly(EPARTITION, "segment", path, "--out", tempfile.mkdtemp(dir=folder))

        one, every = (timed(command, path)[0] for path in (Path(folder, "0.tif"), folder))
    api = timed(lambda: [ep.segment(image) for image in images])[0]
    header(
        "200 files through the API, s", "command line, s", "of that, start-up", "ratio without it"
    )
    row(api, every, one, f"{(every - one) / api:.2f}")


def learning() -> None:
    image, labels = samples.nuclei((512, 512))
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("image.tif", "labels.tif", "model.epmodel")]
        tifffile.imwrite(paths[0], image)
        tifffile.imwrite(paths[1], labels)
        options = ("--labels", paths[1], "--out", paths[2], "--overwrite")
        command, _ = timed(quietly, EPARTITION, "learn", paths[0], *options)
    header("learning from 512 x 512 through the API, s", "command line, s")
    row(timed(ep.learn, image, labels)[0], command)


PARTS = {"start": start_up, "folder": folder_of_files, "learning": learning}
