"""How well a model's regions match checked cells."""

from typing import NamedTuple

import numpy as np

from ..engine.building import build_block
from ..engine.frame_plan import FramePlan
from ..engine.solution import Solution
from ..images import boxes
from ..images.overlaps import Overlaps
from ..runtime.arrays import Array
from .sections import Section

# Overlaps (intersection over union) from which a pair begins to count, and counts fully. A sharp
# limit of 0.5 would make a few cells a noisy judge.
MATCHING = (0.35, 0.65)
SURROUNDINGS = 1.5  # typical diameters


class Tally(NamedTuple):
    matches: float = 0
    cells: int = 0
    found: int = 0

    def plus(self, other: Tally) -> Tally:
        return Tally(
            self.matches + other.matches, self.cells + other.cells, self.found + other.found
        )

    @property
    def score(self) -> float:
        """Matches / (matches + missed + false)."""
        total = self.cells + self.found - self.matches
        return float(np.clip(self.matches / total, 0, 1)) if total else 1.0


def check(frame: FramePlan, section: Section, area: Array) -> Tally:
    """In an area of a section. ``frame`` is for the section's plane."""
    whole = (slice(0, 1), *section.box[1:])
    reach = frame.frame.reach(SURROUNDINGS * frame.plan.size)
    part = boxes.grown(boxes.around(area[None]), reach, boxes.shape_of(whole))
    block = build_block(frame, boxes.shifted(part, whole))
    ids = Solution.of(frame, block.graph.patch).ids(0.0).ids
    _, *plane = part
    return _tally(
        section.labels[*plane], ids[block.nodes[0]], area[*plane], section.checked[*plane]
    )


def _tally(truth: Array, found: Array, area: Array, checked: Array) -> Tally:
    """Regions count if they lie mostly in the area, and are compared where labels are checked."""
    is_cell = _mostly_in(truth, area)
    is_found = _mostly_in(found, area)
    overlaps = Overlaps.of(truth[checked], found[checked])
    credit = np.interp(overlaps.share, MATCHING, (0, 1))
    best = np.zeros(len(is_cell))
    np.maximum.at(best, overlaps.first, credit)
    is_matched = credit > 0.5  # a matched region counts where its cell does
    is_found[overlaps.second[is_matched]] = is_cell[overlaps.first[is_matched]]
    return Tally(float(best[is_cell].sum()), int(is_cell.sum()), int(is_found.sum()))


def _mostly_in(labels: Array, area: Array) -> Array:
    is_inside = 2 * np.bincount(labels.ravel(), area.ravel()) > np.bincount(labels.ravel())
    is_inside[0] = False
    return is_inside
