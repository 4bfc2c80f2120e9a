"""Write a segmentation's labels, with its corrections, to a file."""

from __future__ import annotations

import math
from functools import partial
from pathlib import Path

import numpy as np

from ..images import tiff
from ..planning.limits import is_large
from ..runtime.arrays import Box
from ..runtime.files import whole_file
from ..runtime.threads import in_threads
from ..store.disk import create_labels
from ..store.labels import Labels
from ..store.pyramid import fill_pyramid
from ..store.stack import Stack
from .segmentation import Segmentation


def save_labels(segmentation: Segmentation, path: Path, *, overwrite: bool) -> None:
    image = segmentation.image
    suffix = path.suffix.lower()
    if suffix not in (".zarr", ".tif", ".tiff"):
        raise ValueError(f"Labels are saved as .tif or .ome.zarr, unlike {path.name}")
    if suffix == ".zarr":  # a store is never replaced: a result may still be reading it
        with whole_file(path, overwrite=False) as part:
            levels = create_labels(part, image, segmentation.plan.chunk)
            for time in range(image.sizes["T"]):
                copy = partial(_copy, segmentation.labels, levels[0], time)
                in_threads("Writing labels", copy, levels[0].chunks)
            fill_pyramid(levels)
        return
    if is_large(math.prod(image.label_shape)) and not segmentation.in_memory:
        raise ValueError("These labels are too large for a TIFF: save them as .ome.zarr")
    with whole_file(path, overwrite=overwrite) as part:
        tiff.write_labels(part, np.asarray(segmentation.levels[0]), image)


def _copy(labels: Labels, target: Stack, time: int, box: Box) -> None:
    target.write(time, box, labels.read(time, box))
