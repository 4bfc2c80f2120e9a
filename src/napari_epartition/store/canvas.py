"""One frame's labels while they are being edited."""

import math

import numpy as np

from ..images import boxes
from ..runtime.arrays import Array, Box
from ..runtime.memory import require_memory
from .extents import Extents
from .labels import Edits, Labels

BYTES_PER_PIXEL = 60  # of the box that an edit works on


class Canvas:
    """The labels that it starts from stay as they are. ``labels`` are the edited ones."""

    def __init__(self, labels: Labels, time: int) -> None:
        earlier = labels.edits.get(time, Edits({}, {}))
        self.time = time
        self.shape = labels.frame_shape
        self.written: list[Box] = []
        self._edits = Edits(dict(earlier.cells), dict(earlier.extents))
        self._decoded: dict[tuple[int, ...], Array] = {}  # the cells that `at` has looked into
        self.labels = labels.with_edits(time, self._edits)

    @property
    def _painted(self) -> Extents:
        return self.labels.painted_extents(self.time)

    def at(self, spot: tuple[int, ...]) -> int:
        corner = self.labels.corner_of_cell(spot)
        if corner not in self._decoded:
            (cell,) = self.labels.cells_in(boxes.at(spot))
            self._decoded[corner] = self.labels.read(self.time, cell)
        return int(self._decoded[corner][tuple(np.subtract(spot, corner))])

    def read(self, box: Box) -> Array:
        """A copy."""
        needed = BYTES_PER_PIXEL * math.prod(boxes.shape_of(box))
        require_memory(needed, "Editing so large a region", "Segment a crop of the image.")
        return np.array(self.labels.read(self.time, box))

    def extent(self, region: int) -> Box | None:
        if region in self._edits.extents:
            return self._edits.extents[region]
        return self._painted.box_of(region)

    def extents(self) -> dict[int, Box]:
        """Of all regions, in the order of their ids."""
        ids = sorted({*self._painted.ids.tolist(), *self._edits.extents})
        return {region: box for region in ids if (box := self.extent(region))}

    @property
    def count(self) -> int:
        changed = self._edits.extents
        painted = np.count_nonzero(np.isin(list(changed), self._painted.ids))
        present = sum(extent is not None for extent in changed.values())
        return len(self._painted.ids) - int(painted) + present

    @property
    def highest_id(self) -> int:
        """Of all regions that the frame has had."""
        return max([int(self._painted.ids.max(initial=0)), *self._edits.extents])

    def write(self, box: Box, block: Array) -> None:
        before = self.labels.read(self.time, box)
        differs = block != before
        if not differs.any():
            return
        touched = np.union1d(before[differs], block[differs])
        extent = boxes.around(differs)
        changed = boxes.shifted(extent, box)
        cells = self.labels.cells_with(self.time, changed, block[extent])
        self._edits.cells.update(cells)
        self._decoded.update(cells)
        for region in touched[touched > 0].tolist():
            self._edits.extents[region] = self._find(region, changed)
        self.written.append(changed)

    def _find(self, region: int, changed: Box) -> Box | None:
        searched = boxes.union([changed, self.extent(region) or changed])
        pixels = self.labels.read(self.time, searched) == region
        return boxes.shifted(boxes.around(pixels), searched) if pixels.any() else None
