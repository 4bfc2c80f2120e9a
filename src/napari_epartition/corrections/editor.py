"""Make one frame's labels honour its corrections, changing only the regions that they touch."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from ..images import boxes
from ..images.frames import Frame
from ..runtime.arrays import Array, Box
from ..runtime.monitor import report
from .correction import Correction, Spot
from .division import CROSSING, divide, path

ADDED_REACH = 1.0  # typical diameters from the click, within which an added object lies


@dataclass
class Editor:
    """``labels`` are changed in place. Where corrections conflict, the newer one wins."""

    labels: Array
    boundary: Array
    frame: Frame
    size: float
    seeds: Array | None
    corrections: dict[int, Correction]  # by their places in the whole list, oldest first
    last_id: int
    reasons: dict[int, str] = field(default_factory=dict)

    def check(self, correction: Correction) -> None:
        """Refuse a new correction that makes no sense on these labels."""
        kind, spots = correction.kind, correction.spots
        ids = self._ids(spots)
        if (kind in ("merge", "delete") and 0 in ids) or (kind == "split" and ids == [0]):
            raise ValueError(f"There is no region to {kind} at that position: it is background")
        if kind == "add" and ids != [0]:
            raise ValueError(f"That position is in region {ids[0]} already")
        if kind == "add" and np.isnan(self.boundary[spots[0]]):
            raise ValueError("That position is outside the mask")
        if kind == "split" and set(correction.groups[0]) & set(correction.groups[1]):
            raise ValueError("A split needs two different positions")
        if kind == "merge" and len(ids) > 1 and not self._touch(ids, spots):
            raise ValueError(
                f"Regions {' and '.join(map(str, ids))} do not touch, so they cannot be merged"
            )

    def apply(self, index: int, correction: Correction) -> None:
        report("Applying corrections")
        self.last_id = max(self.last_id, int(self.labels.max()))
        self.corrections[index] = correction
        self._enforce(index)
        # What an overruled correction had itself overruled may be possible again.
        near = set(self._ids(correction.spots)) - {0}
        for older, other in reversed(self.corrections.items()):
            if (
                older < index
                and other.kind in ("merge", "split")
                and near & set(self._ids(other.spots))
            ):
                self._enforce(older, revive=True)

    def dropped(self, known: Mapping[int, str]) -> dict[int, str]:
        """Why each correction that does not hold was dropped. ``known`` is the earlier answer."""
        overruled = "it conflicts with a newer correction"
        return {
            index: self.reasons.get(index) or known.get(index, overruled)
            for index, correction in self.corrections.items()
            if not correction.holds(self.labels)
        }

    def overruling(self, correction: Correction) -> Correction:
        """The correction, widened to contradict the older ones that stand in its natural way.

        A stroke across the border that a split made is meant to undo the split, though the two
        share no position and could both be honoured.
        """
        if correction.kind not in ("merge", "split"):
            return correction
        alone = Editor(
            self.labels.copy(),
            self.boundary,
            self.frame,
            self.size,
            self.seeds,
            {0: correction},
            self.last_id,
        )
        alone.last_id = max(self.last_id, int(self.labels.max()))
        alone._enforce(0)
        broken = (
            c
            for c in self.corrections.values()
            if c.holds(self.labels) and not c.holds(alone.labels)
        )
        spots = [spot for other in broken for spot in other.spots]
        groups = (
            (
                *group,
                *(s for s in spots if alone.labels[s] == alone.labels[group[0]] and s not in group),
            )
            for group in correction.groups
        )
        return Correction(correction.kind, correction.time, tuple(groups))

    def _seeds_of(self, ids: list[int]) -> Array:
        if self.seeds is None:
            return np.zeros(0)
        box, pool = self._pool(ids)
        return np.setdiff1d(self.seeds[box][pool], [0])

    def _ids(self, spots: Iterable[Spot]) -> list[int]:
        return list(dict.fromkeys(int(self.labels[spot]) for spot in spots))

    def _pool(self, ids: Iterable[int], margin: float = 1) -> tuple[Box, Array]:
        first, *others = ids
        chosen = self.labels == first
        for other in others:
            chosen |= self.labels == other
        box = boxes.grown(boxes.around(chosen), self.frame.reach(margin), chosen.shape)
        return box, chosen[box]

    def _touch(self, ids: list[int], spots: list[Spot]) -> bool:
        box, pool = self._pool(ids)
        parts = ndimage.label(pool)[0]
        return len({parts[_within(spot, box)] for spot in spots}) == 1

    def _heights(self, box: Box) -> Array:
        return np.nan_to_num(self.boundary[box], nan=1).clip(0, 1)

    def _enforce(self, index: int, *, revive: bool = False) -> None:
        correction = self.corrections[index]
        if correction.holds(self.labels):
            return
        spot, ids = correction.spots[0], self._ids(correction.spots)
        reason = (
            "it conflicts with the seeds"
            if self.seeds is not None
            else "other corrections leave it no room"
        )
        if correction.kind == "delete":
            self.labels[self.labels == ids[0]] = 0
        elif correction.kind == "add":
            self._add(spot)
            reason = "its position is outside the mask"
        elif correction.kind == "split":
            shared = set(self._ids(correction.groups[0])).intersection(
                self._ids(correction.groups[1])
            )
            for one in sorted(shared - {0}):
                self._redivide([one], index)
            reason = "its positions are on the background" if 0 in shared else reason
        elif 0 in ids:
            reason = "one of its positions is on the background"
        elif len(self._seeds_of(ids)) > 1:
            pass  # dividing them anew would honour both, but wreck one of the two cells
        elif bridged := self._bridged(ids, correction.spots):
            self._redivide(bridged, index)
        else:
            reason = "its regions do not touch"
        if not revive and not correction.holds(self.labels):
            self.reasons[index] = reason

    def _bridged(self, ids: list[int], spots: list[Spot]) -> list[int] | None:
        """These regions, and any that other settings have put between them."""
        if self._touch(ids, spots):
            return ids
        box, _ = self._pool(ids, self.size)
        labels = self.labels[box]
        costs = np.where(labels > 0, 1 + CROSSING * self._heights(box), -1)
        for other in ids[1:]:
            if (route := path(costs, labels == ids[0], labels == other)) is None:
                return None
            ids = list(dict.fromkeys([*ids, *labels[tuple(route.T)].tolist()]))
        return ids

    def _redivide(self, ids: list[int], index: int) -> None:
        """Divide these regions anew, if that honours correction ``index`` and every newer one."""
        box, pool = self._pool(ids)
        labels = self.labels[box]
        wishes, guarded = [], [self.corrections[index]]
        for other, correction in reversed(self.corrections.items()):
            groups = [
                [_within(s, box) for s in group if self.labels[s] in ids]
                for group in correction.groups
            ]
            holds = correction.holds(self.labels)
            if all(groups) and correction.kind in ("merge", "split") and (holds or other == index):
                wishes.append(groups)
                guarded += [correction] * (other > index)
        seeds = np.zeros(pool.shape, int) if self.seeds is None else self.seeds[box]
        parts = divide(pool, self._heights(box), self.frame.steps, seeds, wishes)

        # Each old id stays with the part that has its seed, or else most of it.
        before, new_ids = labels.copy(), dict[int, int]()
        for old in ids:
            shares = np.bincount(parts[before == old], 1 + pool.size * (seeds[before == old] > 0))
            new_ids.setdefault(int(shares.argmax()), old)
        last_id = self.last_id
        for part in np.unique(parts[parts > 0]).tolist():
            if part not in new_ids:
                last_id = new_ids[part] = last_id + 1
            labels[parts == part] = new_ids[part]
        if all(correction.holds(self.labels) for correction in guarded):
            self.last_id = last_id
        else:
            labels[:] = before

    def _add(self, spot: Spot) -> None:
        """Outline the object at a spot by the steepest change in the image between it and
        a ring.
        """
        if np.isnan(self.boundary[spot]):
            return
        frame, reach = self.frame, ADDED_REACH * self.size
        box = boxes.grown(tuple(slice(i, i + 1) for i in spot), frame.reach(reach), frame.shape)
        labels, centre = self.labels[box], _within(spot, box)
        sigma = np.maximum(self.size / 16 / frame.steps, 0.5)
        slope = sum(
            ndimage.gaussian_gradient_magnitude(channel, sigma) for channel in frame.read(box)
        )
        offsets = np.ogrid[
            tuple(slice(-c, n - c) for c, n in zip(centre, labels.shape, strict=True))
        ]
        distance = np.sqrt(
            sum((offset * step) ** 2 for offset, step in zip(offsets, frame.steps, strict=True))
        )
        free = (labels == 0) & ~np.isnan(self.boundary[box])
        markers = np.where(distance >= 0.95 * reach, 2, distance <= self.size / 8)
        relief = slope / (np.max(slope) or 1) + self._heights(box)
        inside = watershed(relief, markers, mask=free, compactness=0.1 / reach) == 1
        parts = ndimage.label(inside)[0]
        self.last_id += 1
        labels[parts == parts[centre]] = self.last_id


def _within(spot: Spot, box: Box) -> Spot:
    return tuple(i - part.start for i, part in zip(spot, box, strict=True))
