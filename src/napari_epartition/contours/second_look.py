"""Where regions are far too small or too large for the detector, look again at another scale."""

from typing import NamedTuple

import numpy as np

from ..images import boxes
from ..runtime.arrays import Array, Box
from ..runtime.threads import in_threads
from .look import Answer, Look
from .small_objects import typical_objects

FURTHER = 2  # octaves from the typical size. With these two, a tenfold size is in range.
CLOSER = -2
# In pixels at the second look's working size. It is taken only on the blocks that ask for it.
BLOCK = {2: 384, 3: 128}
MISFIT = (0.5, 0.7)  # the chance at which a second look begins to count, and counts fully
TRUSTED = (0.4, 0.6)  # likewise, for the chance that the second look's scale fits


class Revision(NamedTuple):
    """What a second look says of a part of a box, at the image's resolution."""

    part: Box
    share: Array  # from 0 to 1: how far it replaces the first look
    octaves: int
    boundary: Array
    foreground: Array


def _ramp(values: Array, limits: tuple[float, float]) -> Array:
    low, high = limits
    return ((values - low) / (high - low)).clip(0, 1)


def _asked(look: Look, first: Answer, small_octaves: int | None) -> dict[int, Array]:
    """For each second look, how far each place asks for it."""
    asked = {}
    if first.verdict.max() > MISFIT[0]:
        asked[FURTHER] = _ramp(first.verdict, MISFIT)
    if look.content == "tissue" and first.verdict.min() < -MISFIT[0]:
        asked[CLOSER] = _ramp(-first.verdict, MISFIT)
    if small_octaves:
        asked[small_octaves] = (~typical_objects(first.foreground)).astype(np.float32)
    return asked


def revisions(
    look: Look, first: Answer, covered: Box, box: Box, small_octaves: int | None
) -> list[Revision]:
    """For a box of the image. ``first`` is the look's answer on ``covered`` of its grid."""
    if look.detector.is_retrained:
        return []
    asked = _asked(look, first, small_octaves)
    tasks = []
    for octaves in asked:
        second = look.rescaled(octaves)
        if second and asked[octaves].any():
            sides = look.frame.reach(BLOCK[look.frame.ndim] / second.zoom)
            tasks += [(second, octaves, block) for block in boxes.grid(boxes.shape_of(box), sides)]

    def revise(task: tuple[Look, int, Box]) -> Revision | None:
        second, octaves, block = task
        resample = look.onto_image(boxes.shifted(block, box))
        share = resample(asked[octaves][boxes.relative(resample.source, covered)]).clip(0, 1)
        if not share.any():
            return None
        extent = boxes.around(share > 0)
        part = boxes.shifted(extent, block)
        resample = second.onto_image(boxes.shifted(part, box))
        answer = second.answer(resample.source)
        share = share[extent]
        if octaves != small_octaves:  # that look has been checked already
            share = share * _ramp(resample(answer.verdict), TRUSTED)
        return Revision(
            part, share, octaves, resample(answer.boundary), resample(answer.foreground)
        )

    found = in_threads("Looking again", revise, tasks)
    return [revision for revision in found if revision]
