"""What a run gives back."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..corrections.correction import Correction, Position, to_position, to_spot
from ..images import boxes
from ..images.frames import in_axes, standard
from ..images.image import Image
from ..runtime.arrays import Array, Box, Lazy
from ..runtime.monitor import Iteration
from ..runtime.threads import in_threads
from .fitting import Fitted
from .growing import grown
from .settings import Settings
from .solution import Report, Solution

if TYPE_CHECKING:
    import pandas as pd

    from ..corrections.editor import Editor


class Solved(NamedTuple):
    """What a frame keeps, for the slider and for corrections."""

    nodes: Array
    boundary: Array
    solution: Solution


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A segmentation. It never changes: its methods give new results.

    Attributes
    ----------
    labels : array of int32
        The image's shape without its channel axis; 0 is background. Lazy if ``out`` was given.
    levels : list of arrays
        ``labels``, and after it the coarser levels of a store.
    settings : Settings
        All that a rerun needs, with what was chosen automatically.
    history : tuple of Iteration
        Energy, mean_connect, mean_cut and regions for each iteration, of the first frame.
    reports : tuple of Report
        The count, the history and the support of each frame.
    corrections : tuple of Correction
        Oldest first.
    dropped : dict
        For each correction that does not hold, by its place in ``corrections``: why not.
    """

    fitted: Fitted
    levels: list[Lazy]
    reports: tuple[Report, ...]
    solved: Sequence[Solved] = ()
    corrections: tuple[Correction, ...] = ()
    dropped: Mapping[int, str] = field(default_factory=dict)
    last_ids: Mapping[int, int] = field(default_factory=dict)  # by frame: ids are never reused
    measured: Image | None = None  # where that is not the image that was segmented

    @property
    def labels(self) -> Lazy:
        return self.levels[0]

    @property
    def settings(self) -> Settings:
        return self.fitted.settings

    @property
    def history(self) -> tuple[Iteration, ...]:
        return self.reports[0].history

    @property
    def warnings(self) -> tuple[str, ...]:
        """What was assumed, and what deserves a look."""
        return tuple(
            dict.fromkeys(
                note for time in range(len(self.reports)) for note in self.frame_warnings(time)
            )
        )

    def frame_warnings(self, time: int) -> list[str]:
        notes = list(self.fitted.notes)
        if self.reports[time].support == 0:
            notes.append(
                "Nothing was found, though the image is not blank, so the result is poorly "
                "supported: try giving the content and the size."
            )
        elif self.reports[time].is_poor:
            notes.append("The borders are poorly supported: check the result by eye.")
        for index, why in self.dropped.items():
            if (correction := self.corrections[index]).time == time:
                at = to_position(time, correction.spots[0], self.fitted.image)
                notes.append(
                    f"Correction {index + 1} ({correction.kind} at {at}) was dropped: {why}."
                )
        return notes

    def __repr__(self) -> str:
        return f"<Result: {self.summary()}>"

    def summary(self, count: int | None = None) -> str:
        """Such as "tissue, about 14 µm; 412 regions"."""
        settings = self.settings
        count = sum(report.count for report in self.reports) if count is None else count
        unit = self.fitted.image.unit or ("units" if settings.spacing else "pixels")
        size = np.format_float_positional(settings.size or 0, 2, fractional=False, trim="-")
        frames = f" in {len(self.reports)} frames" * (len(self.reports) > 1)
        return (
            f"{settings.content}, about {size} {unit}; {count:,} region{'s' * (count != 1)}{frames}"
        )

    def measure(self) -> pd.DataFrame:
        """`measure` of these labels, with this image and its calibration."""
        return self.measuring()

    def measuring(self) -> pd.DataFrame:
        from ..measurements.table import region_table

        table = region_table(self.labels, self.measured or self.fitted.image)
        table["poorly_supported"] = np.array([report.is_poor for report in self.reports])[
            table["frame"]
        ]
        table.attrs["model"] = self.settings.model
        return table

    def neighbours(self) -> pd.DataFrame:
        """`neighbours` of these labels, with the strength of each border where it was kept."""
        return self.pairing()

    def pairing(self) -> pd.DataFrame:
        from ..measurements.table import neighbour_table

        boundary = self.boundary if self.solved else None
        table = neighbour_table(self.labels, self.fitted.image, boundary)
        table.attrs["model"] = self.settings.model
        return table

    @property
    def boundary(self) -> Array:
        """The boundary map: from 0 inside regions to 1 on borders, and NaN outside the mask."""
        return self._stacked([frame.boundary for frame in self._in_memory()])

    @property
    def superpixels(self) -> Array:
        return self._stacked([frame.nodes for frame in self._in_memory()])

    def with_granularity(self, granularity: float) -> Result:
        """Solve again from the same graph, for fewer or more regions."""
        return self.regrained(granularity)

    def regrained(
        self, granularity: float, corrections: Sequence[Correction] | None = None
    ) -> Result:
        fitted = replace(self.fitted, settings=replace(self.settings, granularity=granularity))
        solved = [
            frame._replace(
                solution=replace(frame.solution, job=replace(frame.solution.job, fitted=fitted))
            )
            for frame in self._in_memory()
        ]
        result = assemble(fitted, solved, self.corrections if corrections is None else corrections)
        return replace(result, measured=self.measured)

    def merge(self, p: Position, q: Position, *more: Position) -> Result:
        """Make one of the regions at these pixel positions. They must touch."""
        return self.corrected(self.correction("merge", [p, q, *more]))

    def split(self, p: Position, q: Position) -> Result:
        """Put two pixel positions in different regions, along the best border between them."""
        return self.corrected(self.correction("split", [p], [q]))

    def delete(self, p: Position) -> Result:
        """Make background of the region at a pixel position."""
        return self.corrected(self.correction("delete", [p]))

    def add(self, p: Position) -> Result:
        """Outline an object that was missed, around a pixel position."""
        return self.corrected(self.correction("add", [p]))

    def correction(self, kind: str, *groups: Sequence[Position]) -> Correction:
        spots = [[to_spot(p, self.fitted.image) for p in group] for group in groups]
        times = {time for group in spots for time, _ in group}
        if len(times) != 1:
            raise ValueError("The positions of one correction must lie in one frame")
        return Correction(
            kind, times.pop(), tuple(tuple(spot for _, spot in group) for group in spots)
        )

    def corrected(self, correction: Correction) -> Result:
        self._editor(correction.time).check(correction)
        return replace(self, levels=[self.labels.copy()])._applied([correction])

    def overruling(self, correction: Correction) -> Correction:
        """Widened to undo the older corrections that stand in its natural way."""
        editor = self._editor(correction.time)
        editor.check(correction)
        return editor.overruling(correction)

    def painted(self, labels: Array) -> Result:
        """The same result with labels that were edited by hand, to correct them further."""
        return replace(self, levels=[labels])

    def save_corrections(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a file that ``corrections=`` and ``--corrections`` replay on this image."""
        from ..corrections.store import save_corrections

        save_corrections(
            Path(path), self.corrections, self.measured or self.fitted.image, overwrite=overwrite
        )

    def doubts(self, n: int) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
        """The ``n`` least certain decisions, each as a pixel position on either side.

        Two positions in different regions doubt the border between them. Two in one region
        doubt whether it should be split. Decisions that a correction has made are left out.
        """
        return self.doubting(n)

    def doubting(self, n: int) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
        from ..corrections.doubts import find_doubts

        if n < 0:
            raise ValueError(f"n must be at least 0, not {n}")
        found, image = [], self.fitted.image
        for time, (nodes, _, solution) in enumerate(self._in_memory()):
            sizes = solution.speck, solution.job.volume(solution.job.size)
            doubts = find_doubts(self._editor(time), nodes, solution.level, *sizes, n)
            found += [
                (cost, to_position(time, p, image), to_position(time, q, image))
                for cost, p, q in doubts
            ]
        return [(p, q) for _, p, q in sorted(found)[:n]]

    def _in_memory(self) -> Sequence[Solved]:
        if not self.solved:
            raise ValueError(
                "This result was made in tiles and keeps no graph: segment a crop, or run again"
            )
        return self.solved

    def _stacked(self, frames: list[Array]) -> Array:
        axes = self.fitted.image.label_axes
        views = [in_axes(frame, axes) for frame in frames]
        return views[0] if len(views) == 1 else np.concatenate(views, axes.index("T"))

    def _editor(self, time: int) -> Editor:
        """Works on the frame's labels in place."""
        from ..corrections.editor import Editor

        _, boundary, solution = self._in_memory()[time]
        job = solution.job
        labels = standard(self.labels, self.fitted.image.label_axes)[time, 0]
        seeds = job.guides.seeds.read(time, boxes.whole(labels.shape)) if job.guides.seeds else None
        last_id = self.last_ids.get(time, 0)
        earlier = {i: c for i, c in enumerate(self.corrections) if c.time == time}
        if seeds is not None and self.settings.one_per_seed:  # a dropped seed's id stays its own
            last_id = max(last_id, int(seeds.max()))
        return Editor(labels, boundary, job.frame, job.size, seeds, earlier, last_id)

    def _applied(self, corrections: Sequence[Correction]) -> Result:
        """With further corrections. This result's labels are changed, so they must be a copy."""
        editors: dict[int, Editor] = {}
        dropped = dict(self.dropped)
        for index, correction in enumerate(corrections, len(self.corrections)):
            correction.check_inside(self.fitted.image)
            if correction.time not in editors:
                editors[correction.time] = self._editor(correction.time)
            editors[correction.time].apply(index, correction)
        for editor in editors.values():
            dropped = {
                i: why for i, why in dropped.items() if i not in editor.corrections
            } | editor.dropped(dropped)
        reports = tuple(
            replace(report, count=_count_ids(editors[time].labels)) if time in editors else report
            for time, report in enumerate(self.reports)
        )
        last_ids = {**self.last_ids} | {time: editor.last_id for time, editor in editors.items()}
        return replace(
            self,
            corrections=(*self.corrections, *corrections),
            dropped=dict(sorted(dropped.items())),
            last_ids=last_ids,
            reports=reports,
        )


def _count_ids(labels: Array) -> int:
    """Every region begins somewhere along a row, so only those pixels need be looked at."""
    firsts = labels[..., 1:][labels[..., 1:] != labels[..., :-1]]
    return int(np.count_nonzero(np.union1d(firsts, labels[..., 0])))


def assemble(fitted: Fitted, solved: Sequence[Solved], corrections: Sequence[Correction]) -> Result:
    """Paint each frame's ids, and replay the corrections."""
    axes = fitted.image.label_axes
    labels, reports = np.empty(fitted.image.label_shape, np.int32), []
    for time, frame in enumerate(solved):
        reports.append(_paint(frame, standard(labels, axes)[time, 0]))
    return Result(fitted, [labels], tuple(reports), solved)._applied(corrections)


def _paint(frame: Solved, labels: Array) -> Report:
    nodes, _, solution = frame
    ids, report = solution.ids()

    def look_up(slab: Box) -> None:
        labels[slab] = ids.take(nodes[slab])

    in_threads("Labelling", look_up, boxes.slabs(nodes.shape))
    if solution.job.fitted.settings.grow:
        cores = boxes.grid(nodes.shape, (64, *[1024 if len(nodes) == 1 else 128] * 2))
        blocks = in_threads("Growing", lambda core: grown(solution.job, labels, "ZYX", core), cores)
        for core, block in zip(cores, blocks, strict=True):
            labels[core] = block
    return report
