"""Read image files, with the axes and calibration that they state."""

import importlib
import math
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..images.image import Image, check_pixels
from ..runtime.errors import BAD_INPUT, reading
from .on_disk import LAZY_ABOVE

TIFFS = (".tif", ".tiff", ".btf", ".tf2", ".tf8", ".lsm", ".stk", ".svs", ".ndpi", ".qptiff")
# By suffix, the module that reads it. Each is imported when it is first needed.
VENDORS = {".czi": "zeiss", ".nd2": "nikon", ".lif": "leica"}
READERS = {
    **dict.fromkeys(TIFFS, "tiff"),
    **dict.fromkeys((".png", ".jpg", ".jpeg"), "picture"),
    **VENDORS,
    ".zarr": "ome_zarr",
}


def is_image(path: Path) -> bool:
    return path.suffix.lower() in READERS and path.is_dir() == (path.suffix.lower() == ".zarr")


def read_all(path: Path, lazy_above: int = LAZY_ABOVE) -> dict[str, Image]:
    """Each series in a file, by a short name. Large ones are read only when they are sliced."""
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist")
    if not is_image(path):
        raise ValueError(f"{path.name} is not of a kind that can be read: {', '.join(READERS)}")
    suffix = path.suffix.lower()
    try:
        reader = importlib.import_module(f".{READERS[suffix]}", __package__)
    except ImportError as error:
        if suffix not in VENDORS:
            raise
        raise ImportError(
            f"{suffix} files need the 'formats' extra ({error}). Where you installed the plugin, "
            "do so again with [formats] after its name or path"
        ) from error
    with reading(path):
        series: dict[str, Image] = reader.read_series(path.absolute(), lazy_above)
        if not series:
            raise ValueError("it holds no image")
        for image in series.values():
            shape = image.label_shape if image.axes else image.data.shape
            check_pixels(math.prod(shape))
    return {
        name: replace(image, name=path.name, path=path.absolute()) for name, image in series.items()
    }


def stated(path: Path) -> Image | None:
    """What a file says of its first series, without its pixels being read."""
    if READERS.get(path.suffix.lower()) not in (None, "picture"):
        # The pixels came from another reader, which may know more formats.
        with suppress(*BAD_INPUT):
            return next(iter(read_all(path, 0).values()))
    return None


def read(path: str | os.PathLike[str], series: int | None = None) -> Image:
    """Read a TIFF, a whole slide, PNG, JPEG or OME-Zarr; with an extra also CZI, ND2 and LIF.

    Parameters
    ----------
    path : path
    series : int, optional
        Which one, from 0, of a file that holds several images.
    """
    images = list(read_all(Path(path)).values())
    if (series is None and len(images) > 1) or not 0 <= (series or 0) < len(images):
        raise ValueError(
            f"{Path(path).name} holds {len(images)} series: choose one, with read(path, "
            "series=...), from 0"
        )
    return images[series or 0]
