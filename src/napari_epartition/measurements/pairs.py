"""The borders between pairs of regions: their true length or area, and their strength."""

from typing import NamedTuple

import numpy as np

from ..graph.borders import face_areas
from ..images import boxes
from ..images.frames import Frame, fetch
from ..runtime.arrays import Array, Box, Lazy
from ..runtime.compiled import kernel
from ..solver.edges import merge_parallel
from .blocks import numbered
from .hulls import starts_of

REACH = 2  # pixels around a face, within which its border is taken to be straight


class Borders(NamedTuple):
    label: Array  # the lower of the two
    neighbour: Array
    length: Array
    strength: Array  # summed along its length


def borders_in(labels: Lazy, boundary: Lazy | None, frame: Frame, core: Box) -> Borders:
    """From the faces that follow the pixels of a block, so that blocks share none."""
    axes = frame.image.label_axes
    outer = boxes.grown(core, (REACH + 1,) * 3, frame.shape)
    inner = boxes.relative(core, outer)
    ids, regions = numbered(fetch(labels, axes, frame.time, outer)[0])
    voxel = np.array(frame.image.voxel)
    if frame.ndim == 2:
        voxel[0] = 1  # so that a face's area is its length
    areas = face_areas(voxel)

    beyond = _beyond_faces(regions)
    is_face = np.zeros(beyond.shape, bool)
    is_face[:, *inner] = beyond[:, *inner] > 0
    axis, near = np.divmod(np.flatnonzero(is_face), regions.size)
    far = near + np.array(regions.strides)[axis] // regions.itemsize
    lengths = areas[axis] * _slants(regions, beyond, near, far, areas)
    strengths = np.zeros(len(near))
    if boundary is not None:
        heights = np.nan_to_num(fetch(boundary, axes, frame.time, outer), nan=1)
        strengths = np.maximum(heights.take(near), heights.take(far))
    ends = np.column_stack([regions.take(near), regions.take(far)])
    graph = merge_parallel(len(ids), ends, strengths, lengths)
    label, neighbour = ids[graph.edges].T
    return Borders(label, neighbour, graph.lengths, graph.lengths * graph.weights)


def _beyond_faces(regions: Array) -> Array:
    """For each axis and each pixel of a region: the other region that follows it, or 0."""
    beyond = np.zeros((3, *regions.shape), np.int32)
    for axis in range(3):
        along = np.moveaxis(regions, axis, 0)
        is_face = (along[:-1] != along[1:]) & (along[:-1] > 0)
        np.moveaxis(beyond[axis], axis, 0)[:-1] = along[1:] * is_face
    return beyond


@kernel
def _slants(regions: Array, beyond: Array, near: Array, far: Array, areas: Array) -> Array:
    """For each face: how much of its area counts, since pixels make stairs of a slanted border.

    The nearby faces of the same two regions add up to the border's shadow across each axis. A flat
    piece is as large as the hypotenuse of its shadows.
    """
    depth, height, width = regions.shape
    flat = regions.ravel()
    slants = np.empty(len(near))
    for face in range(len(near)):
        first = flat[near[face]]
        second = flat[far[face]]
        row, x = divmod(near[face], width)
        z, y = divmod(row, height)
        across_z = across_y = across_x = 0
        for plane in range(max(z - REACH, 0), min(z + REACH + 1, depth)):
            for line in range(max(y - REACH, 0), min(y + REACH + 1, height)):
                for column in range(max(x - REACH, 0), min(x + REACH + 1, width)):
                    own = regions[plane, line, column]
                    other = second if own == first else first if own == second else -1
                    across_z += beyond[0, plane, line, column] == other
                    across_y += beyond[1, plane, line, column] == other
                    across_x += beyond[2, plane, line, column] == other
        a = across_z * areas[0]
        b = across_y * areas[1]
        c = across_x * areas[2]
        slants[face] = np.sqrt(a * a + b * b + c * c) / (a + b + c)
    return slants


def joined_borders(parts: list[Borders]) -> Borders:
    """With each pair once."""
    borders = Borders._make(map(np.concatenate, zip(*parts, strict=True)))
    by_pair = np.lexsort((borders.neighbour, borders.label))
    label, neighbour, length, strength = (column[by_pair] for column in borders)
    starts = starts_of(label, neighbour)
    return Borders(
        label[starts],
        neighbour[starts],
        np.add.reduceat(length, starts),
        np.add.reduceat(strength, starts),
    )
