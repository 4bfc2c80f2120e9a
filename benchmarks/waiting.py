"""What a user waits for: start-up, the command line, and the widget (which needs a display)."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tifffile

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.corrections.correction import Correction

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


def widget() -> None:
    import napari
    from qtpy.QtCore import QEventLoop, QTimer

    image = samples.tissue((2048, 2048))[0]
    viewer = napari.Viewer()
    layer = viewer.add_image(image)
    _, panel = viewer.window.add_plugin_dock_widget("napari-epartition", "Segment")
    gaps = []

    def wait(action: Callable[[], object]) -> float:
        """The time until the result is there. The longest stall, to the table's end, is noted."""
        loop, timer, start = QEventLoop(), QTimer(interval=5), time.perf_counter()
        ticks, busy = [start], [start]

        def tick() -> None:
            ticks.append(time.perf_counter())
            busy.extend(ticks[-1:] * panel.runner.busy)
            if not (
                panel.runner.busy
                or panel.warmer.busy
                or panel.tables.runner.busy
                or panel.tables.timer.isActive()
            ):
                loop.quit()

        timer.timeout.connect(tick)
        timer.start()
        action()
        busy.append(time.perf_counter())
        loop.exec()
        timer.stop()
        gaps.append(np.diff(ticks).max())
        return busy[-1] - start

    header("wait", "seconds", "longest stall, s")
    row("the first Run, at once", wait(panel.run), gaps[-1])
    row("2048 x 2048 through the API", timed(ep.segment, image)[0], "")
    row("Run", min(wait(panel.run) for _ in range(5)), max(gaps[-5:]))
    slider = panel.form.boxes["granularity"]
    row(
        "slider",
        min(wait(lambda g=g: setattr(slider, "value", g)) for g in (0.1, 0.2, -0.2)),
        max(gaps[-3:]),
    )
    places = panel.output.layer.features.filter(like="centroid").to_numpy()[500::900]
    labelled = panel.output.segmentation
    splits = [Correction.at(labelled.image, "split", [at - 3], [at + 3]) for at in places]
    row(
        "a split",
        min(wait(lambda c=c: panel.output.correct(c)) for c in splits),
        max(gaps[-len(splits) :]),
    )
    layer.data, late = np.tile(image, (2, 2)), []
    for delay in range(50, 1300, 100):
        late.append(
            wait(lambda d=delay: (panel.run(), QTimer.singleShot(d, panel.runner.cancel)))
            - delay / 1000
        )
    row("Cancel on 4096 x 4096, the slowest of 13", max(late), "")
    viewer.close()


PARTS = {"start": start_up, "folder": folder_of_files, "widget": widget}
