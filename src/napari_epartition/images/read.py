"""Read image files, with the axes and calibration that they state."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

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
    with (PngImagePlugin.PngImageFile if is_png else JpegImagePlugin.JpegImageFile)(
        path
    ) as picture:
        if is_png and getattr(picture, "n_frames", 1) > 1:
            raise ValueError("it is animated: save its frames as a TIFF")
        if picture.mode == "P":
            return {
                "": from_palette(
                    Image(np.asarray(picture), "YX"),
                    np.reshape(picture.getpalette() or [], (-1, 3)),
                )
            }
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
    file, series = BioImage(path), {}
    for number, scene in enumerate(file.scenes):
        file.set_scene(scene)
        order = file.dims.order
        data = file.dask_data[
            tuple(
                slice(None) if n > 1 or a in "YX" else 0
                for a, n in zip(order, file.shape, strict=True)
            )
        ]
        axes = "".join(
            a for a, n in zip(order, file.shape, strict=True) if n > 1 or a in "YX"
        ).replace("S", "C")
        lengths = {
            axis: (step, "µm") for axis, step in zip("ZYX", file.physical_pixel_sizes, strict=True)
        }
        series[f"s{number}"] = Image(
            data, axes, *units.calibration(lengths, axes), tuple(map(str, file.channel_names))
        )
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
    try:
        series = READERS[path.suffix.lower()](path)
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # each library has its own ways to fail on a damaged file
        raise ValueError(f"Cannot read {path.name}: {error or type(error).__name__}") from error
    if not series:
        raise ValueError(f"Cannot read {path.name}: it holds no image")
    return {name: replace(image, name=path.name) for name, image in series.items()}


def stated(path: Path) -> Image | None:
    """What a file of one series says of its axes and spacing, without its pixels being read."""
    from .tiff import read_series

    reader = READERS.get(path.suffix.lower())
    if reader in (None, _picture):
        return None
    with suppress(Exception):  # the pixels came from another reader, which may know more formats
        (image,) = (read_series(path, 0) if reader is _tiff else read_all(path)).values()
        return replace(image, name=path.name)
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
