"""Make one frame's labels honour its corrections, changing only the regions that they touch."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..images import boxes
from ..runtime.arrays import Array, Box
from ..runtime.monitor import report
from ..store.canvas import Canvas
from ..store.labels import Labels
from .adding import outline_at
from .correction import Correction, Drawing, Spot
from .division import CROSSING, Wish, divide, path
from .drawing import draw
from .evidence import Evidence
from .growing import add_grown, is_taken, with_nucleus

OVERRULED = "it conflicts with a newer correction"


class Pool(NamedTuple):
    """Some regions, and the box around them."""

    box: Box
    labels: Array
    inside: Array


class Editor:
    """Where corrections conflict, the newer one wins. They go by their places in the whole list."""

    def __init__(
        self,
        canvas: Canvas,
        evidence: Evidence,
        earlier: Mapping[int, Correction],
        last_id: int = 0,
        nuclei: Labels | None = None,
    ) -> None:
        """``nuclei`` are the objects before growing. One that is added joins them."""
        self.canvas = canvas
        self.evidence = evidence
        self.corrections: dict[int, Correction] = {}
        self.nuclei = nuclei
        self.last_id = max(last_id, canvas.highest_id)  # ids are never used again
        self._by_cell: dict[tuple[int, ...], set[int]] = defaultdict(set)
        self._reasons: dict[int, str] = {}
        self._applied: set[int] = set()
        for index, correction in earlier.items():
            self._note(index, correction)

    def check(self, correction: Correction) -> None:
        """Refuse a new correction that makes no sense on these labels."""
        kind = correction.kind
        spots = correction.spots
        ids = self._ids(spots)
        if (kind in ("merge", "delete") and 0 in ids) or (kind == "split" and ids == [0]):
            raise ValueError(f"There is no region to {kind} at that position: it is background")
        if kind == "add" and self._is_taken(boxes.at(spots[0])).all():
            raise ValueError(f"That position is in region {ids[0]} already")
        if kind == "add" and self.evidence.is_outside(boxes.at(spots[0])).all():
            raise ValueError("That position is outside the mask")
        if kind == "split" and set(correction.groups[0]) & set(correction.groups[1]):
            raise ValueError("A split needs two different positions")
        if kind == "merge" and len(ids) > 1 and not self._touch(ids, spots):
            named = " and ".join(map(str, ids))
            raise ValueError(f"Regions {named} do not touch, so they cannot be merged")

    def apply(self, index: int, correction: Correction) -> None:
        report("Applying corrections")
        self._note(index, correction)
        self._applied.add(index)
        if reason := self._enforce(index):
            self._reasons[index] = reason
        if not isinstance(correction, Drawing):
            self._retry_older(index)

    def dropped(self, known: Mapping[int, str]) -> dict[int, str]:
        """Why each correction that does not hold was dropped. ``known`` is the earlier answer."""
        affected = self._applied.union(*map(self._near, self.canvas.written))
        dropped = {index: why for index, why in known.items() if index not in affected}
        for index in affected:
            if not self._holds(index):
                dropped[index] = self._reasons.get(index) or known.get(index, OVERRULED)
        return dropped

    def overruling(self, correction: Correction) -> Correction:
        """The correction, widened to contradict the older ones that stand in its natural way.

        A stroke across the border that a split made is meant to undo the split, though the two
        share no position and could both be honoured.
        """
        if not (correction.is_about_borders and self.corrections):
            return correction
        trial = Canvas(self.canvas.labels, self.canvas.time)
        Editor(trial, self.evidence, {}, self.last_id).apply(0, correction)
        contradicted = [
            spot
            for index in sorted(set().union(*map(self._near, trial.written)))
            if self._holds(index) and not self.corrections[index].holds(trial.at)
            for spot in self.corrections[index].spots
        ]
        groups = []
        for group in correction.groups:
            region = trial.at(group[0])
            joining = [spot for spot in contradicted if trial.at(spot) == region]
            groups.append(tuple(dict.fromkeys([*group, *joining])))
        return Correction(correction.kind, correction.time, tuple(groups))

    def _note(self, index: int, correction: Correction) -> None:
        self.corrections[index] = correction
        for spot in correction.spots:
            self._by_cell[self.canvas.labels.corner_of_cell(spot)].add(index)

    def _near(self, box: Box) -> list[int]:
        """The corrections that may have a spot in a box, the newest first."""
        cells = map(boxes.corner, self.canvas.labels.cells_in(box))
        return sorted(set().union(*(self._by_cell.get(cell, ()) for cell in cells)), reverse=True)

    def _holds(self, index: int) -> bool:
        correction = self.corrections[index]
        if correction.kind == "add" and self.nuclei:
            return bool(self._is_taken(boxes.at(correction.spots[0])).all())
        return correction.holds(self.canvas.at)

    def _is_taken(self, box: Box) -> Array:
        return is_taken(self.canvas, self.nuclei, box)

    def _ids(self, spots: Iterable[Spot]) -> list[int]:
        return list(dict.fromkeys(map(self.canvas.at, spots)))

    def _new_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def _extent(self, ids: Iterable[int]) -> Box:
        return boxes.union([box for box in map(self.canvas.extent, ids) if box])

    def _pool(self, ids: list[int], margin: float = 1) -> Pool:
        box = self.evidence.frame.around(self._extent(ids), margin)
        labels = self.canvas.read(box)
        return Pool(box, labels, np.isin(labels, ids))

    def _touch(self, ids: list[int], spots: list[Spot]) -> bool:
        extents = [self._extent([region]) for region in ids]
        if not boxes.are_chained(extents):  # so that far regions are never read together
            return False
        box, _, inside = self._pool(ids)
        parts, _ = ndimage.label(inside)
        return len({parts[boxes.within(spot, box)] for spot in spots}) == 1

    def _retry_older(self, index: int) -> None:
        """Retry older corrections in these regions: what had overruled them may now be gone."""
        regions = set(self._ids(self.corrections[index].spots)) - {0}
        if not regions:
            return
        nearby = set().union(*(self._near(self._extent([region])) for region in regions))
        for older in sorted(nearby - {index}, reverse=True):
            correction = self.corrections[older]
            if correction.is_about_borders and regions & set(self._ids(correction.spots)):
                self._enforce(older)

    def _enforce(self, index: int) -> str | None:
        """Gives the reason if that fails."""
        correction = self.corrections[index]
        if isinstance(correction, Drawing):
            self.last_id = max(
                self.last_id, draw(self.canvas, self.evidence, correction, self._new_id)
            )
            return None
        if self._holds(index):
            return None
        steps = {
            "delete": self._delete,
            "add": self._add,
            "split": self._split,
            "merge": self._merge,
        }
        obstacle = steps[correction.kind](index, correction)
        if self._holds(index):
            return None
        if self.evidence.seeds:
            return obstacle or "it conflicts with the seeds"
        return obstacle or "other corrections leave it no room"

    def _delete(self, index: int, correction: Correction) -> str | None:
        box, labels, inside = self._pool(self._ids(correction.spots[:1]))
        labels[inside] = 0
        self.canvas.write(box, labels)
        return None

    def _add(self, index: int, correction: Correction) -> str | None:
        spot = correction.spots[0]
        if self.evidence.is_outside(boxes.at(spot)).all():
            return "its position is outside the mask"
        outline = outline_at(self._is_taken, self.evidence, spot)
        region = self._new_id()
        if self.evidence.grow:
            add_grown(self.canvas, self.nuclei, self.evidence, outline, region)
        else:
            self.canvas.write(
                outline.box, np.where(outline.inside, region, self.canvas.read(outline.box))
            )
        if self.nuclei:
            self.nuclei = with_nucleus(self.nuclei, self.canvas.time, outline, region)
        return None

    def _split(self, index: int, correction: Correction) -> str | None:
        first, second = correction.groups
        shared = set(self._ids(first)) & set(self._ids(second))
        for region in sorted(shared - {0}):
            self._divide_anew([region], index)
        return "its positions are on the background" if 0 in shared else None

    def _merge(self, index: int, correction: Correction) -> str | None:
        ids = self._ids(correction.spots)
        if 0 in ids:
            return "one of its positions is on the background"
        if self._count_seeds(ids) > 1:
            return None  # dividing them anew would honour both, but wreck one of the two cells
        if not self._touch(ids, correction.spots):
            ids = self._with_regions_between(ids)
        if not ids:
            return "its regions do not touch"
        self._divide_anew(ids, index)
        return None

    def _count_seeds(self, ids: list[int]) -> int:
        if self.evidence.seeds is None:
            return 0
        box, _, inside = self._pool(ids)
        return len(np.setdiff1d(self.evidence.seeds_in(box)[inside], [0]))

    def _with_regions_between(self, ids: list[int]) -> list[int]:
        """These regions, and any that other settings have put between them; none if no way does."""
        box, labels, _ = self._pool(ids, self.evidence.size)
        costs = np.where(labels > 0, 1 + CROSSING * self.evidence.heights(box), -1)
        first, *others = ids
        for other in others:
            route = path(costs, labels == first, labels == other)
            if route is None:
                return []
            ids = list(dict.fromkeys([*ids, *labels[tuple(route.T)].tolist()]))
        return ids

    def _divide_anew(self, ids: list[int], index: int) -> None:
        """Divide these regions anew, if that honours correction ``index`` and every newer one."""
        pool = self._pool(ids)
        wishes = self._wishes(pool, ids, index)
        seeds = self.evidence.seeds_in(pool.box)
        heights = self.evidence.heights(pool.box)
        parts = divide(
            pool.inside, heights, self.evidence.frame.steps, seeds, list(wishes.values())
        )
        labels, last_id = _numbered(parts, pool.labels, ids, seeds, self.last_id)

        def id_at(spot: Spot) -> int:
            if boxes.contains(pool.box, boxes.at(spot)):
                return int(labels[boxes.within(spot, pool.box)])
            return self.canvas.at(spot)

        guarded = [index, *(other for other in wishes if other > index)]
        if all(self.corrections[other].holds(id_at) for other in guarded):
            self.last_id = last_id
            self.canvas.write(pool.box, labels)

    def _wishes(self, pool: Pool, ids: list[int], index: int) -> dict[int, Wish]:
        """What correction ``index``, and all that hold, ask of these regions; the newest first."""
        wishes: dict[int, Wish] = {}
        for other in self._near(pool.box):
            correction = self.corrections[other]
            if correction.is_about_borders and (other == index or self._holds(other)):
                groups = [
                    [boxes.within(spot, pool.box) for spot in group if self.canvas.at(spot) in ids]
                    for group in correction.groups
                ]
                if all(groups):
                    wishes[other] = groups
        return wishes


def _numbered(
    parts: Array, before: Array, ids: list[int], seeds: Array, last_id: int
) -> tuple[Array, int]:
    """Each old id stays with the part that has its seed, or else most of it."""
    id_of: dict[int, int] = {}
    for old in ids:
        was_old = before == old
        votes = np.where(seeds[was_old] > 0, 1 + before.size, 1)
        id_of.setdefault(int(np.bincount(parts[was_old], votes).argmax()), old)
    labels = before.copy()
    for part in np.unique(parts[parts > 0]).tolist():
        if part not in id_of:
            last_id += 1
            id_of[part] = last_id
        labels[parts == part] = id_of[part]
    return labels, last_id
