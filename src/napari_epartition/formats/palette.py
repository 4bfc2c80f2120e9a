"""Images that are stored as indices into a table of colours."""

from dataclasses import replace

import numpy as np

from ..images.image import RGB, Image
from ..runtime.arrays import Array

FLAT = 0.1  # in a label image, fewer than this share of the pixels differ from the next one


def from_palette(image: Image, colours: Array) -> Image:
    """``colours`` is (n, 3), in 8 bits.

    A smooth ramp from black only tints the values, as Fiji's tables do, and so do the colours of
    a label image. Any other palette was made to save space, and only its colours mean anything.
    """
    values, colours = np.asarray(image.data[...]).astype(np.intp), colours.astype(int)
    if np.abs(np.diff(colours, axis=0)).sum() < 8 * len(colours) and not colours[0].any():
        return image
    shown = colours.astype(np.uint8)[values]
    if (shown == shown[..., :1]).all():
        return replace(image, data=shown[..., 0])
    if np.count_nonzero(np.diff(values)) < FLAT * values.size:
        note = (
            "It has a palette and looks like a label image: its values are used, not its colours."
        )
        return replace(image, notes=(*image.notes, note))
    return replace(image, data=shown, axes=image.axes and image.axes + "C", channel_names=RGB)
