"""A picture of an image with the outlines of its labels."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from PIL import Image as Pillow

from ..images.frames import Frame, fetch
from ..pipeline.result import Result
from ..runtime.files import whole_file

SIDE = 1536  # pixels; of a larger image, the middle is shown, shrunk until objects are SMALLEST
SMALLEST = 14
OUTLINE = (255, 220, 0)
SHOWN = {1: (0, 0, 0), 2: (0, 1, 0), 3: (0, 1, 2)}  # the channels that make red, green and blue


def write_overlay(path: Path, result: Result) -> None:
    """Of the middle plane of the middle frame."""
    fitted = result.fitted
    frame = Frame(fitted.image, fitted.image.sizes["T"] // 2, fitted.frames()[0].channels)
    depth, *plane = frame.shape
    step = int(
        max(
            1,
            min(
                np.ceil(max(plane) / SIDE),
                4,
                fitted.in_pixels(result.settings.size or 0) / SMALLEST,
            ),
        )
    )
    box = (
        slice(depth // 2, depth // 2 + 1),
        *(slice(max(0, n - SIDE * step) // 2, min(n, (n + SIDE * step) // 2)) for n in plane),
    )
    pixels = np.nan_to_num(
        frame.raw(box)[:3, 0, ::step, ::step].astype(np.float32), posinf=0, neginf=0
    )
    labels = fetch(result.labels, fitted.image.label_axes, frame.time, box)[0, 0, ::step, ::step]
    values = np.sort(pixels[:, ::2, ::2].reshape(len(pixels), -1))
    low, high = values[:, [values.shape[1] // 200, -1 - values.shape[1] // 1000]].T[..., None, None]
    shades = (255 * ((pixels - low) / np.where(high > low, high - low, 1)).clip(0, 1)).astype(
        np.uint8
    )
    picture = np.dstack([shades[i] for i in SHOWN[len(shades)]])
    outline = np.zeros(labels.shape, bool)
    outline[1:] = labels[1:] != labels[:-1]
    outline[:, 1:] |= labels[:, 1:] != labels[:, :-1]
    picture[outline] = OUTLINE
    with whole_file(path) as part:
        Pillow.fromarray(picture).save(part, quality=88, subsampling=0)
