"""All that is known of a run's outcome. `Result` shows users the documented part of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from ..corrections.correction import Correction, to_spot
from ..engine.run import NUCLEUS_MASK, BuiltFrame
from ..engine.solution import Report
from ..images import boxes
from ..images.image import Image
from ..planning.plan import Plan
from ..runtime.arrays import Array, Box, Lazy
from ..settings.options import Settings
from ..store.canvas import Canvas
from ..store.labels import Edits, Labels
from ..store.stack import Layers
from ..store.store import Store


@dataclass(frozen=True, eq=False)
class Segmentation:
    """It never changes. ``editing.py`` makes corrected ones."""

    plan: Plan
    settings: Settings  # the plan's, with the granularity of these labels
    measured: Image  # the plan's image, unless a boundary map was segmented in its place
    store: Store
    frames: tuple[BuiltFrame, ...]
    labels: Labels
    layers: Layers  # beside the labels: see ``engine/run.py``
    reports: tuple[Report, ...]
    corrections: tuple[Correction, ...] = ()
    dropped: Mapping[int, str] = field(default_factory=dict)
    added_nuclei: Mapping[int, Edits] = field(default_factory=dict)  # by frame, on their layer
    changed: tuple[tuple[int, Box], ...] = ()  # the frames and boxes that the latest edit wrote

    @property
    def image(self) -> Image:
        return self.plan.image

    @property
    def in_memory(self) -> bool:
        return self.labels.levels[0].in_memory

    @cached_property
    def levels(self) -> list[Lazy]:
        """The labels as users get them, and the coarser levels of a store."""
        return self.labels.as_arrays(self.image.label_axes)

    @property
    def is_imported(self) -> bool:
        return self.frames[0].plan.guides.labels is not None

    @property
    def nucleus_mask(self) -> Labels | None:
        """With an id for each nucleus, whichever cell it lies in."""
        if NUCLEUS_MASK not in self.layers:
            return None
        return Labels(self.layers[NUCLEUS_MASK], self.added_nuclei)

    @property
    def other_layers(self) -> dict[str, Labels]:
        """``layers``, with what corrections have added."""
        layers = {name: Labels(levels) for name, levels in self.layers.items()}
        return layers | {NUCLEUS_MASK: self.nucleus_mask} if self.nucleus_mask else layers

    def read_nuclei(self, time: int, box: Box, level: int = 0) -> Array:
        """They take their ids from the labels, so they follow every correction."""
        mask = self.other_layers[NUCLEUS_MASK].read(time, box, level)
        return np.where(mask > 0, self.labels.read(time, box, level), 0)

    @cached_property
    def nucleus_levels(self) -> list[Lazy]:
        """Like ``levels``; none if the regions have no nuclei."""
        return [
            mask.as_array(self.image.label_axes, partial(self.read_nuclei, level=level))
            for level, mask in enumerate(self.layers.get(NUCLEUS_MASK, ()))
        ]

    @property
    def boundary(self) -> Lazy:
        return self.store.boundary.as_array(self.image.label_axes)

    @property
    def superpixels(self) -> Lazy:
        is_one_block = len(self.plan.blocks) == 1
        read = None if is_one_block else self.read_superpixels
        return self.store.superpixels.as_array(self.image.label_axes, read)

    def ids_at(self, positions: Array) -> Array:
        located = [to_spot(position, self.image) for position in positions]
        canvases = {time: Canvas(self.labels, time) for time in {time for time, _ in located}}
        return np.array([canvases[time].at(spot) for time, spot in located], int)

    def read_superpixels(self, time: int, box: Box) -> Array:
        """Numbered through the whole frame."""
        numbers = np.array(self.store.superpixels.read(time, box))
        offset = 0
        for block, size in zip(self.plan.blocks, self.frames[time].sizes, strict=True):
            if offset and (shared := boxes.overlap(block, box)):
                part = numbers[boxes.relative(shared, box)]
                part[part > 0] += offset
            offset += size.nodes - 1
        return numbers
