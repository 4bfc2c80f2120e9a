"""From clicks and strokes, as positions in the labels, to corrections."""

import itertools
from dataclasses import dataclass

import numpy as np

from ...corrections.correction import Correction, Drawing, to_spot
from ...images.image import Image
from ...results.segmentation import Segmentation
from ...runtime.arrays import Array

ASIDE = 3  # pixels from a drawn line at which its two sides are marked
ALONG = 5  # pixels before and after a place on a line, which give its direction there
CLICK = 3  # pixels: a shorter drag is a click


def traced(points: list[Array]) -> Array:
    """Every pixel along a chain of points."""
    lines = [
        np.linspace(start, end, int(np.abs(end - start).sum()) + 2)
        for start, end in itertools.pairwise(points)
    ]
    return np.rint(np.concatenate([points[:1], *lines])).astype(int)


def inside(points: Array, shape: tuple[int, ...]) -> Array:
    return points[((points >= 0) & (points < shape)).all(1)]


@dataclass
class Tools:
    active: str | None = None
    first_click: Array | None = None

    def toggle(self, tool: str | None) -> None:
        self.active = None if tool == self.active else tool
        self.first_click = None

    def correction_for(
        self, stroke: Array, plane: list[int], labelled: Segmentation
    ) -> Correction | None:
        """None if a second click is needed. ``plane`` has the two axes that are on the screen."""
        image = labelled.image
        if self.active == "draw":
            return _outline(stroke.clip(0, np.subtract(image.label_shape, 1)), plane, image)
        stroke = inside(stroke, image.label_shape)
        if not (self.active and len(stroke)):
            return None
        if self.active in ("delete", "add"):
            return Correction.at(image, self.active, [stroke[0]])
        if np.ptp(stroke, axis=0).max() < CLICK:
            return self._clicked(stroke[0], image)
        if self.active == "merge":
            return Correction.at(image, "merge", _one_in_each(stroke, labelled) or [stroke[0]])
        return Correction.at(image, "split", *_sides_of(stroke, plane, labelled))

    def _clicked(self, position: Array, image: Image) -> Correction | None:
        first = self.first_click
        self.first_click = position if first is None else None
        if first is None:
            return None
        if self.active == "merge":
            return Correction.at(image, "merge", [first, position])
        return Correction.at(image, "split", [first], [position])


def _outline(line: Array, plane: list[int], image: Image) -> Drawing:
    """The line is closed, and filled in its plane."""
    from skimage.draw import polygon2mask

    if np.ptp(line[:, plane], axis=0).min() < CLICK:
        raise ValueError("Hold the button down, and draw around the cell")
    low = line[0].copy()
    high = line[0].copy()
    low[plane] = line[:, plane].min(0)
    high[plane] = line[:, plane].max(0)
    corners = line[:, plane] - low[plane]
    filled = polygon2mask(corners.max(0) + 1, corners)
    filled[tuple(corners.T)] = True
    time, first = to_spot(low, image)
    _, last = to_spot(high, image)
    box = tuple(slice(start, end + 1) for start, end in zip(first, last, strict=True))
    across, along = (image.label_axes[axis] for axis in plane)
    if "T" in (across, along):
        raise ValueError("An outline must lie in one frame")
    if "ZYX".index(across) > "ZYX".index(along):
        filled = filled.T
    return Drawing.of("draw", time, box, filled.reshape(np.subtract(last, first) + 1))


def _one_in_each(stroke: Array, labelled: Segmentation) -> list[Array]:
    """The middle of a stroke's way through each region that it crosses."""
    ids = labelled.ids_at(stroke)
    ways = (stroke[ids == region] for region in dict.fromkeys(ids[ids > 0].tolist()))
    return [way[len(way) // 2] for way in ways]


def _sides_of(line: Array, plane: list[int], labelled: Segmentation) -> list[Array]:
    """Pixels on the two sides of a line, in the region that most of it lies in."""
    ids = labelled.ids_at(line)
    if not ids.any():
        raise ValueError("Draw the line across a region")
    crossed, counts = np.unique(ids[ids > 0], return_counts=True)
    region = crossed[counts.argmax()]

    places = np.arange(len(line))
    ahead = line[np.minimum(places + ALONG, len(line) - 1)]
    behind = line[np.maximum(places - ALONG, 0)]
    down, right = (ahead - behind)[:, plane].T
    normal = np.zeros(line.shape)
    normal[:, plane] = np.column_stack([right, -down]) / np.hypot(down, right).clip(1)[:, None]
    sides = []
    for offset in (ASIDE, -ASIDE):
        beside = np.rint(line + offset * normal).astype(int)
        beside = inside(beside, labelled.image.label_shape)[::ASIDE]
        sides.append(beside[labelled.ids_at(beside) == region])
    if not all(map(len, sides)):
        raise ValueError("Draw the line through the region, with some of it on each side")
    return sides
