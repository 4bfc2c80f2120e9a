"""Write each superpixel's id into the labels, and grow them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..graph.superpixels import pieces
from ..images import boxes
from ..images.runs import find_runs
from ..planning.guides import Guide
from ..runtime.arrays import Array, Box
from ..runtime.threads import in_threads
from ..store.stack import Stack
from ..store.store import Store
from .frame_plan import FramePlan


def paint(frame: FramePlan, store: Store, ids: Sequence[Array], labels: Stack) -> None:
    """``ids`` has, for each block, the id of each of its superpixels."""
    tasks = list(zip(frame.plan.blocks, ids, strict=True))
    store.each("Labelling", partial(_paint_block, store.superpixels, labels, frame.time), tasks)


def _paint_block(superpixels: Stack, labels: Stack, time: int, task: tuple[Box, Array]) -> None:
    block, ids = task

    def look_up(part: Box) -> None:
        labels.write(time, part, ids.take(superpixels.read(time, part)))

    in_threads("Labelling", look_up, labels.chunks_in(block))


def copy(frame: FramePlan, store: Store, given: Guide, labels: Stack) -> Array:
    """Gives the ids that there are."""
    work = partial(_copy_chunk, given, labels, frame.time)
    return np.setdiff1d(np.concatenate(store.each("Reading the labels", work, labels.chunks)), [0])


def _copy_chunk(given: Guide, labels: Stack, time: int, chunk: Box) -> Array:
    ids = given.ids(time, chunk)
    labels.write(time, chunk, ids)
    return np.unique(find_runs(ids).label)


def grow(frame: FramePlan, store: Store, objects: Stack, labels: Stack) -> None:
    """Grow objects into the background, under their own ids."""
    chunks = boxes.grid(frame.frame.shape, frame.plan.chunk)
    store.each("Growing", partial(_grow_chunk, frame, objects, labels), chunks)


def _grow_chunk(frame: FramePlan, objects: Stack, labels: Stack, core: Box) -> None:
    outer = frame.frame.around(core, 2 * frame.plan.grow)
    block = objects.read(frame.time, outer)
    if block.any():
        block = _grown(frame, block, outer)
    labels.write(frame.time, core, block[boxes.relative(core, outer)])


def _grown(frame: FramePlan, before: Array, box: Box) -> Array:
    from skimage.segmentation import expand_labels

    ndim = frame.frame.ndim
    plane_or_volume = before[0] if ndim == 2 else before
    after = expand_labels(plane_or_volume, frame.plan.grow, spacing=frame.frame.steps[-ndim:])
    after = after.reshape(before.shape)
    if (outside := frame.outside(box)) is not None:
        after[outside] = 0
    # Growth that jumped a gap in the mask, or hangs on by a corner, is taken back.
    parts = pieces(after)
    is_attached = np.zeros(parts.max() + 1, bool)
    is_attached[parts[before > 0]] = True
    return np.where(is_attached[parts], after, 0)
