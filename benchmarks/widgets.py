"""Each feature through the widgets, beside the API: the wait, and the window's longest stall."""

from __future__ import annotations

import itertools
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import tifffile

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.corrections.correction import Correction
from napari_epartition.runtime.arrays import Array

from .report import header, row, timed

if TYPE_CHECKING:
    from .window import Wait, Window

SIDES = (512, 2048)
REPEATS = 3
FILES = 6

Timing = tuple[str, list["Wait"], float | None]  # a feature, its waits, and the API's seconds


def _new_window() -> Window:
    from .window import Window  # which imports napari

    return Window()


def _repeated(action: Callable[[], Wait]) -> list[Wait]:
    return [action() for _ in range(REPEATS)]


def _splits(window: Window) -> Iterator[Wait]:
    output = window.segment.output
    centres = output.layer.features.filter(like="centroid").dropna().to_numpy()
    inner = centres[((centres > 30) & (centres < 480)).all(1)]
    for centre in inner[::20][:REPEATS]:
        split = Correction.at(output.segmentation.image, "split", [centre - 3], [centre + 3])
        yield window.wait(partial(output.correct, split))


def _segmenting(window: Window, image: Array, result: ep.Result) -> Iterator[Timing]:
    segment = window.segment
    yield "Run", _repeated(partial(window.press, segment, "Run")), timed(ep.segment, image)[0]
    slider = segment.form.boxes["granularity"]
    slid = [window.wait(partial(setattr, slider, "value", one)) for one in (0.2, -0.2, 0)]
    yield "The slider", slid, timed(result.with_granularity, 0.2)[0]
    yield "A split", list(_splits(window)), None
    doubts = _repeated(partial(window.press, segment, "Next doubt"))
    yield "Next doubt, the first time", doubts[:1], timed(result.doubts, 100)[0]


def _measuring(window: Window, result: ep.Result, paths: Iterator[Path]) -> Iterator[Timing]:
    yield "Open Measure", [window.wait(window.open_measure)], timed(result.measure)[0]
    measure = window.measure

    def choose(box: object, *values: object) -> list[Wait]:
        return [window.wait(partial(setattr, box, "value", value)) for value in values]

    yield "A scatter plot", choose(measure.upwards, "solidity", "eccentricity"), None
    yield "Colour by", choose(measure.colour, "solidity", "area_pixels"), None
    yield "Positive cells", choose(measure.is_gated, True, False), None
    writers = {
        "Save table": (".csv", lambda path: result.measure().to_csv(path)),
        "Save pairs": (".csv", lambda path: result.neighbours().to_csv(path)),
        "Save labels": (".tif", result.save_labels),
        "Save for ImageJ": (".zip", result.save_rois),
        "Save for QuPath": (".geojson", result.save_geojson),
    }
    for text, (suffix, write) in writers.items():
        waits = [window.press(measure, text, next(paths).with_suffix(suffix)) for _ in range(2)]
        yield text, waits, _once(write, next(paths).with_suffix(suffix))


def _once(work: Callable[..., object], *args: object) -> float:
    start = time.perf_counter()
    work(*args)
    return time.perf_counter() - start


def _keeping(window: Window, result: ep.Result, paths: Iterator[Path]) -> Iterator[Timing]:
    ours, theirs = (next(paths).with_suffix(".zarr") for _ in range(2))
    saving, _ = timed(result.save, theirs, overwrite=True)
    yield "Save work", [window.press(window.segment, "Save work", ours)], saving
    opened = _repeated(partial(window.press, window.segment, "Open work", ours))
    yield "Open work", opened, timed(ep.load, theirs)[0]


def _teaching(window: Window, image: Array, truth: Array) -> Iterator[Timing]:
    segment = window.segment
    segment.form.choose(window.viewer.add_image(image))
    labels = window.viewer.add_labels(truth)
    segment.form.guides["labels to review"].value = labels
    reviewed = _repeated(partial(window.press, segment, "Run"))
    yield "Review other labels", reviewed, timed(ep.from_labels, image, truth)[0]
    segment.form.guides["labels to review"].value = None
    segment.form.choose(window.viewer.add_image(image))
    segment.learning.labels.value = labels
    window.press(segment, "All")
    yield "Learn, and run again", [window.press(segment, "Learn")], _once(ep.learn, image, truth)
    window.press(segment, "Unlearn")


def _going_through(window: Window, image: Array, folder: Path) -> Iterator[Timing]:
    images = folder / "images"
    images.mkdir()
    for number in range(FILES):
        tifffile.imwrite(images / f"{number}.tif", np.roll(image, 9 * number + 1, 0))
    yield "Open Folder", [window.wait(window.open_folder)], None
    window.wait(partial(setattr, window.folder.form.images, "value", images))
    yield f"Run a folder of {FILES}", [window.press(window.folder, "Run the folder")], None
    yield "Next image", _repeated(partial(window.press, window.folder, "Next")), None
    yield "A split, written back", list(_splits(window)), None
    window.folder.reason.value = "out of focus"
    yield "Exclude", [window.press(window.folder, "Exclude")], None


def features() -> None:
    for side in SIDES:
        image, truth = samples.tissue((side, side), seed=2)
        result = ep.segment(image)
        window = _new_window()
        window.wait(partial(window.viewer.add_image, image))
        header(f"{side} x {side}", "widget, s", "API, s", "longest stall, s", "of that, collecting")
        with tempfile.TemporaryDirectory() as folder:
            paths = (Path(folder, str(number)) for number in itertools.count())
            for name, waits, api in itertools.chain(
                _segmenting(window, image, result),
                _measuring(window, result, paths),
                _keeping(window, result, paths),
                _teaching(window, image, truth),
                _going_through(window, image, Path(folder)),
            ):
                worst = max(waits, key=lambda wait: wait.stall)
                row(name, min(waits).seconds, api or "", worst.stall, worst.collecting)
            window.viewer.close()


def first_run_and_cancel() -> None:
    from qtpy.QtCore import QTimer

    image = samples.tissue((2048, 2048))[0]
    window = _new_window()
    layer = window.viewer.add_image(image)
    segment = window.segment
    header("wait", "seconds", "longest stall, s")
    row("The first Run, at once", *window.press(segment, "Run")[:2])

    layer.data = np.tile(image, (2, 2))
    late = []
    for delay in range(50, 1000, 75):
        QTimer.singleShot(delay, segment.runner.cancel)
        late.append(window.press(segment, "Run").seconds - delay / 1000)
    row(f"Cancel on 4096 x 4096, the slowest of {len(late)}", max(late), "")
    window.viewer.close()


PARTS = {"first": first_run_and_cancel, "features": features}
