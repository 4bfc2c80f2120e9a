"""PNG and JPEG."""

from pathlib import Path

import imagecodecs
import numpy as np
from PIL import JpegImagePlugin, PngImagePlugin

from ..images.image import RGB, Image
from ..runtime.memory import require_memory
from .palette import from_palette

BYTES_PER_PIXEL = 8  # while it is decoded


def read_series(path: Path, lazy_above: int) -> dict[str, Image]:
    """A picture is always read whole."""
    content = path.read_bytes()
    is_png = imagecodecs.png_check(content)
    # Not PIL.Image.open, which refuses stitched images as too large.
    opener = PngImagePlugin.PngImageFile if is_png else JpegImagePlugin.JpegImageFile
    with opener(path) as picture:
        needed = BYTES_PER_PIXEL * picture.width * picture.height
        require_memory(needed, f"Reading {path.name}", "Save it as a tiled TIFF.")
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
