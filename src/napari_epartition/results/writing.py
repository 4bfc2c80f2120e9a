"""Write labels, with their corrections, or their outlines to a file."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from ..export import geojson, imagej, rings
from ..formats import tiff_labels
from ..images.image import Image
from ..planning.limits import CHUNK, is_large
from ..runtime.arrays import Array, Box
from ..runtime.files import whole_file
from ..runtime.threads import in_threads
from ..store.disk import create_labels
from ..store.labels import Labels
from ..store.pyramid import fill_pyramid
from ..store.stack import Stack


class Labelled(Protocol):
    """A segmentation, or any layer of labels."""

    @property
    def image(self) -> Image: ...

    @property
    def labels(self) -> Labels: ...

    @property
    def nucleus_mask(self) -> Labels | None: ...


def save_rois(labelled: Labelled, path: Path, *, overwrite: bool) -> None:
    with whole_file(path, overwrite=overwrite) as part:
        outlines = rings.outlines(labelled.labels, labelled.nucleus_mask)
        imagej.write_rois(part, outlines, labelled.image)


def save_geojson(labelled: Labelled, path: Path, *, overwrite: bool) -> None:
    with whole_file(path, overwrite=overwrite) as part:
        geojson.write_geojson(part, rings.outlines(labelled.labels, labelled.nucleus_mask))


def save_labels(
    labelled: Labelled,
    path: Path,
    *,
    overwrite: bool,
    read: Callable[[int, Box], Array] | None = None,
) -> None:
    """``read`` gives another layer in place of the labels."""
    image = labelled.image
    finest = labelled.labels.levels[0]
    read = read or labelled.labels.read
    suffix = path.suffix.lower()
    if suffix == ".zarr":  # a store is never replaced: a result may still be reading it
        with whole_file(path, overwrite=False) as part:
            write_store(part, image, read)
    elif suffix not in (".tif", ".tiff"):
        raise ValueError(f"Labels are saved as .tif or .ome.zarr, unlike {path.name}")
    elif is_large(math.prod(image.label_shape)) and not finest.in_memory:
        raise ValueError("These labels are too large for a TIFF: save them as .ome.zarr")
    else:
        with whole_file(path, overwrite=overwrite) as part:
            labels = np.asarray(finest.as_array(image.label_axes, read))
            tiff_labels.write_labels(part, labels, image)


def write_store(path: Path, image: Image, read: Callable[[int, Box], Array]) -> None:
    side = CHUNK[2 if image.sizes["Z"] == 1 else 3]
    levels = create_labels(path, image, (side,) * 3)
    for time in range(image.sizes["T"]):
        in_threads("Writing labels", partial(_copy, read, levels[0], time), levels[0].chunks)
    fill_pyramid(levels)


def _copy(read: Callable[[int, Box], Array], target: Stack, time: int, box: Box) -> None:
    target.write(time, box, read(time, box))
