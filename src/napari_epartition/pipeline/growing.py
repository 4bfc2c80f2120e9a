"""Grow objects into the background, under their own ids."""

from __future__ import annotations

import numpy as np

from ..graph.superpixels import pieces
from ..images import boxes
from ..images.frames import fetch
from ..runtime.arrays import Array, Box, Lazy
from .job import Job


def grown(job: Job, labels: Lazy, axes: str, core: Box) -> Array:
    """A (z, y, x) box of a frame's labels, after growing."""
    from skimage.segmentation import expand_labels

    frame, distance = job.frame, job.fitted.in_pixels(job.fitted.settings.grow)
    outer = boxes.grown(core, frame.reach(2 * distance), frame.shape)
    before = fetch(labels, axes, frame.time, outer)[0]
    after = before.copy()
    if before.any():
        flat = (0,) if frame.ndim == 2 else ()
        after[flat] = expand_labels(before[flat], distance, spacing=frame.steps[-frame.ndim :])
        if (outside := job.outside(outer)) is not None:
            after[outside] = 0
        # Growth that jumped a gap in the mask, or hangs on by a corner, is taken back.
        parts = pieces(after)
        attached = np.zeros(parts.max() + 1, bool)
        attached[parts[before > 0]] = True
        after *= attached[parts]
    return after[boxes.relative(core, outer)]
