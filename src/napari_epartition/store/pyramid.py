"""The coarser levels of stored labels."""

import itertools
from functools import partial

from ..images import boxes
from ..runtime.arrays import Box
from ..runtime.cluster import scheduled
from .stack import Stack


def fill_pyramid(levels: list[Stack]) -> None:
    """From the finest level."""
    for fine, coarse in itertools.pairwise(levels):
        chunks = list(itertools.product(range(coarse.frame_count), coarse.chunks))
        scheduled("Writing the pyramid", partial(_halve, fine, coarse), chunks)


def _halve(fine: Stack, coarse: Stack, chunk: tuple[int, Box]) -> None:
    time, box = chunk
    lengths = zip(fine.frame_shape, coarse.frame_shape, strict=True)
    strides = [1 if long == short else 2 for long, short in lengths]
    block = fine.read(time, boxes.scaled(box, strides))
    coarse.write(time, box, block[tuple(slice(None, None, stride) for stride in strides)])
