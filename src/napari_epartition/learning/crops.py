"""Batches of turned, resized and relit crops of the checked cells."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.transform import resize

from ..contours.detected import Detected
from ..contours.scaling import LIMITS
from ..images import boxes
from ..images.resample import Resampling, scaled_shape
from ..models.detector import three_channels
from ..runtime.arrays import Array
from .sections import Section
from .targets import border_distance, target_maps

CROP = 80  # pixels
BATCH = 2
RESIZING = 0.25  # octaves, either way
RELIGHTING = 0.4  # likewise
SHIFT = 0.08  # of the scaled range
STRAY = 0.25  # of a crop: how far its middle may lie from a cell
RIM = 1  # pixels at the edge of what is checked, where a border may only be that of the labelling


class Lesson(NamedTuple):
    """A section at the detector's working size."""

    image: Array  # (channel, y, x)
    wanted: Array  # (map, y, x)
    known: Array
    fold: Array  # that leaves each pixel out
    places: Array  # (n, 2): where crops are taken


class Batch(NamedTuple):
    image: Array  # (crop, channel, y, x)
    wanted: Array
    known: Array


def lesson_of(section: Section, fold: Array, cue: Detected) -> Lesson:
    """``cue`` is that of the section's plane."""
    frame = cue.frame
    box = (slice(0, 1), *section.box[1:])
    shape = scaled_shape(boxes.shape_of(box), frame.steps * (1, cue.look.zoom, cue.look.zoom))
    image = cue.scaling(Resampling(boxes.shape_of(box), shape)(frame.read(box)))[:, 0]

    def resized(plane: Array) -> Array:
        return resize(plane, shape[1:], order=0, anti_aliasing=False, preserve_range=True)

    labels = resized(section.labels)
    checked = section.checked
    if (missing := frame.missing(box)) is not None:
        checked = checked & ~missing[0]
    known = ndimage.binary_erosion(resized(checked), iterations=RIM, border_value=1)
    wanted = target_maps(labels, border_distance(labels)).transpose(2, 0, 1)
    return Lesson(image, wanted, known, resized(fold), _places(labels, known))


def _places(labels: Array, known: Array) -> Array:
    """Some spots in each cell, and as many again anywhere, so that the background is seen too."""
    in_cells = np.argwhere(known & (labels > 0))[::37]
    anywhere = np.argwhere(known)
    return np.concatenate([in_cells, anywhere[boxes.spread(len(anywhere), len(in_cells) // 3 + 1)]])


class Crops:
    """Of all that one fold does not leave out."""

    def __init__(self, lessons: Sequence[Lesson], fold: int) -> None:
        self._rng = np.random.default_rng(fold)
        self._lessons = []
        for lesson in lessons:
            is_shown = lesson.fold != fold
            places = lesson.places[is_shown[tuple(lesson.places.T)]]
            known = (lesson.known & is_shown).astype(np.uint8)
            self._lessons.append(lesson._replace(known=known, places=places))
        counts = np.array([len(lesson.places) for lesson in self._lessons])
        if not counts.any():
            raise ValueError("The checked area is too small to learn from: check more cells")
        self._chances = counts / counts.sum()

    def batch(self) -> Batch:
        crops = (self._crop() for _ in range(BATCH))
        return Batch._make(np.array(parts, np.float32) for parts in zip(*crops, strict=True))

    def _crop(self) -> Batch:
        rng = self._rng
        lesson = self._lessons[rng.choice(len(self._lessons), p=self._chances)]
        middle = rng.choice(lesson.places) + rng.uniform(-STRAY, STRAY, 2) * CROP
        angle = rng.uniform(0, 2 * np.pi)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        matrix = turn * (1, rng.choice([-1, 1])) * 2 ** rng.uniform(-RESIZING, RESIZING)
        offset = middle - matrix @ (CROP / 2, CROP / 2)

        def warped(plane: Array, order: int = 1) -> Array:
            # Mirrored beyond the section's edge, so that a small image fills the crop.
            return ndimage.affine_transform(
                plane, matrix, offset, (CROP, CROP), order=order, mode="reflect"
            )

        image = np.array([warped(channel) for channel in lesson.image])
        image *= 2 ** rng.uniform(-RELIGHTING, RELIGHTING)
        image += rng.uniform(-SHIFT, SHIFT)
        wanted = np.array([warped(plane) for plane in lesson.wanted])
        return Batch(three_channels(image.clip(*LIMITS)), wanted, warped(lesson.known, 0)[None])
