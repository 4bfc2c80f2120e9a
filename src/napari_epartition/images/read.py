"""Read image files, with the axes and calibration that they state."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..runtime.errors import BAD_INPUT, reading
from . import units
from .image import RGB, Image
from .palette import from_palette


def _tiff(path: Path) -> dict[str, Image]:
    from .tiff import read_series

    return read_series(path)


def _zarr(path: Path) -> dict[str, Image]:
    from .ome_zarr import read_series

    return read_series(path)


def _picture(path: Path) -> dict[str, Image]:
    import imagecodecs
    from PIL import JpegImagePlugin, PngImagePlugin

    content = path.read_bytes()
    is_png = imagecodecs.png_check(content)
    # Not PIL.Image.open, which refuses stitched images as too large.
    opener = PngImagePlugin.PngImageFile if is_png else JpegImagePlugin.JpegImageFile
    with opener(path) as picture:
        if is_png and getattr(picture, "n_frames", 1) > 1:
            raise ValueError("it is animated: save its frames as a TIFF")
        if picture.mode == "P":
            colours = np.reshape(picture.getpalette() or [], (-1, 3))
            return {"": from_palette(Image(np.asarray(picture), "YX"), colours)}
        if is_png and picture.mode in ("RGB", "RGBA"):
            data = imagecodecs.png_decode(content)  # Pillow would cut 16 bits to 8
        else:
            data = np.asarray(picture.convert("RGB") if picture.mode == "CMYK" else picture)
    if data.ndim == 2 or data.shape[2] == 2:
        return {"": Image(data if data.ndim == 2 else data[..., 0], "YX")}
    return {"": Image(data[..., :3], "YXC", channel_names=RGB)}


def _vendor(path: Path) -> dict[str, Image]:
    try:
        from bioio import BioImage
    except ImportError as error:
        raise ImportError(
            f"{path.suffix} files need the 'formats' extra: pip install "
            '"napari-epartition[formats]"'
        ) from error
    file = BioImage(path)
    series = {}
    for number, scene in enumerate(file.scenes):
        file.set_scene(scene)
        lengths = dict(zip(file.dims.order, file.shape, strict=True))
        kept = [axis for axis, length in lengths.items() if length > 1 or axis in "YX"]
        data = file.dask_data[tuple(slice(None) if axis in kept else 0 for axis in lengths)]
        axes = "".join(kept).replace("S", "C")
        steps = zip("ZYX", file.physical_pixel_sizes, strict=True)
        spacing, unit = units.calibration({axis: (step, "µm") for axis, step in steps}, axes)
        series[f"s{number}"] = Image(data, axes, spacing, unit, tuple(map(str, file.channel_names)))
    return series


READERS: dict[str, Callable[[Path], dict[str, Image]]] = {
    **dict.fromkeys((".tif", ".tiff", ".btf", ".tf8", ".lsm", ".stk"), _tiff),
    **dict.fromkeys((".png", ".jpg", ".jpeg"), _picture),
    **dict.fromkeys((".czi", ".nd2", ".lif"), _vendor),
    ".zarr": _zarr,
}


def is_image(path: Path) -> bool:
    return path.suffix.lower() in READERS and path.is_dir() == (path.suffix.lower() == ".zarr")


def read_all(path: Path) -> dict[str, Image]:
    """Each series in a file, by a short name. Large ones are read only when they are sliced."""
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist")
    if not is_image(path):
        raise ValueError(f"{path.name} is not of a kind that can be read: {', '.join(READERS)}")
    with reading(path):
        series = READERS[path.suffix.lower()](path)
    if not series:
        raise ValueError(f"Cannot read {path.name}: it holds no image")
    return {
        name: replace(image, name=path.name, path=path.absolute()) for name, image in series.items()
    }


def stated(path: Path) -> Image | None:
    """What a file of one series says of its axes and spacing, without its pixels being read."""
    from .tiff import read_series

    reader = READERS.get(path.suffix.lower())
    if reader in (None, _picture):
        return None
    # The pixels came from another reader, which may know more formats.
    with suppress(*BAD_INPUT), reading(path):
        (image,) = (read_series(path, 0) if reader is _tiff else read_all(path)).values()
        return replace(image, name=path.name, path=path.absolute())
    return None


def read(path: str | os.PathLike[str], series: int | None = None) -> Image:
    """Read a TIFF, PNG, JPEG or OME-Zarr image; with the ``formats`` extra also CZI, ND2 and LIF.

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
