"""A picture of an image with the outlines of its labels."""

import io
import math
from pathlib import Path

import numpy as np
from PIL import Image as Pillow

from ..images import boxes
from ..images.frames import Frame
from ..images.signal import in_order, percentiles
from ..results.segmentation import Segmentation
from ..runtime.arrays import Array, Box
from ..runtime.files import whole_file

SIDE = 1536  # pixels; of a larger image, the middle is shown, shrunk until objects are SMALLEST
SMALLEST = 14
MOST_SHRINKING = 4
PERCENTILES = (0.5, 99.9)
OUTLINE = (255, 220, 0)
NUCLEUS_OUTLINE = (0, 200, 255)
THUMBNAIL_SIDE = 300
SHOWN = {1: (0, 0, 0), 2: (0, 1, 0), 3: (0, 1, 2)}  # the channels that make red, green and blue


def write_overlay(path: Path, thumbnail_path: Path, result: Segmentation) -> None:
    """Of the middle plane of the middle frame."""
    frame = result.frames[len(result.frames) // 2].plan.frame
    _, *plane = frame.shape
    size = result.plan.size
    step = int(max(1, min(math.ceil(max(plane) / SIDE), MOST_SHRINKING, size / SMALLEST)))
    reach = SIDE * step // 2
    box = boxes.grown(boxes.middle(boxes.whole(frame.shape)), (0, reach, reach), frame.shape)
    picture = _shaded(frame.holding(box), box, step)
    labels = result.labels.read(frame.time, box)[0, ::step, ::step]
    if result.nucleus_mask:
        picture[_outlines(result.read_nuclei(frame.time, box)[0, ::step, ::step])] = NUCLEUS_OUTLINE
    picture[_outlines(labels)] = OUTLINE
    overlay = Pillow.fromarray(picture)
    _save(overlay, path)
    _save(overlay.reduce(math.ceil(max(overlay.size) / THUMBNAIL_SIDE)), thumbnail_path)


def _outlines(labels: Array) -> Array:
    is_outline = np.zeros(labels.shape, bool)
    is_outline[1:] = labels[1:] != labels[:-1]
    is_outline[:, 1:] |= labels[:, 1:] != labels[:, :-1]
    return is_outline


def _save(picture: Pillow.Image, path: Path) -> None:
    content = io.BytesIO()  # writing to a file, Pillow does not notice a full disk
    picture.save(content, "JPEG", quality=88, subsampling=0)
    with whole_file(path) as part:
        part.write_bytes(content.getvalue())


def _shaded(frame: Frame, box: Box, step: int) -> Array:
    """The first three channels as (y, x, colour), with blanks in black."""
    pixels = frame.read(box)[:3, 0, ::step, ::step]
    ordered = in_order(pixels[:, ::2, ::2].reshape(len(pixels), -1))
    low, high = percentiles(ordered, PERCENTILES)[..., None, None]
    shades = ((pixels - low) / np.where(high > low, high - low, 1)).clip(0, 1)
    if (missing := frame.missing(box)) is not None:
        shades *= ~missing[0, ::step, ::step]
    return np.dstack([255 * shades[channel] for channel in SHOWN[len(shades)]]).astype(np.uint8)
