"""What `segment` gives back."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..corrections.correction import Correction, Position
from ..corrections.file import save_corrections
from ..engine.solution import Report
from ..runtime.arrays import Lazy
from ..runtime.monitor import Iteration
from ..settings.options import Settings
from . import doubting, editing, making, wording
from .segmentation import Segmentation

if TYPE_CHECKING:
    import pandas as pd


class Result:
    """A segmentation. It never changes: its methods give new results.

    Positions are pixel indices into ``labels``. Its arrays are numpy arrays, or dask arrays if
    ``out`` was given. Everything works for both.

    Examples
    --------
    >>> import napari_epartition as ep
    >>> image, _ = ep.samples.tissue((128, 128))
    >>> result = ep.segment(image)
    >>> corrected = result.delete((64, 64))
    >>> len(result.measure()) - len(corrected.measure())
    1
    """

    def __init__(self, segmentation: Segmentation) -> None:
        self._segmentation = segmentation

    def __repr__(self) -> str:
        return f"<Result: {self.summary()}>"

    @property
    def labels(self) -> Lazy:
        """int32, in the image's shape without its channel axis. 0 is background."""
        return self.levels[0]

    @property
    def levels(self) -> list[Lazy]:
        """``labels``, and after it the coarser levels of a store, as napari takes them."""
        return self._segmentation.levels

    @property
    def nuclei(self) -> Lazy | None:
        """The nuclei under the ids of their cells, or None if the regions have none."""
        return next(iter(self._segmentation.nucleus_levels), None)

    @property
    def boundary(self) -> Lazy:
        """The boundary map: from 0 inside regions to 1 on borders, and NaN outside the mask."""
        return self._segmentation.boundary

    @property
    def superpixels(self) -> Lazy:
        """The small pieces that were joined into regions."""
        return self._segmentation.superpixels

    @property
    def settings(self) -> Settings:
        """All that a rerun needs besides the arrays, with what was chosen automatically."""
        return self._segmentation.settings

    @property
    def reports(self) -> tuple[Report, ...]:
        """The count, the history and the support of each frame."""
        return self._segmentation.reports

    @property
    def history(self) -> tuple[Iteration, ...]:
        """Energy, mean_connect, mean_cut and regions for each iteration, of the first frame."""
        return self.reports[0].history

    @property
    def corrections(self) -> tuple[Correction, ...]:
        """Oldest first."""
        return self._segmentation.corrections

    @property
    def dropped(self) -> Mapping[int, str]:
        """For each correction that does not hold, by its place in ``corrections``: why not."""
        return self._segmentation.dropped

    @property
    def warnings(self) -> tuple[str, ...]:
        """What was assumed, and what deserves a look."""
        return wording.warnings(self._segmentation)

    def summary(self) -> str:
        """Such as "tissue, about 14 µm; 412 regions"."""
        return wording.summary(self._segmentation)

    def measure(self) -> pd.DataFrame:
        """One row for each region in each frame, with this image and its calibration."""
        from . import tables  # pandas takes long to import

        return tables.regions(self._segmentation)

    def neighbours(self) -> pd.DataFrame:
        """One row for each pair of regions that touch, with the strength of their border."""
        from . import tables

        return tables.neighbours(self._segmentation)

    def with_granularity(self, granularity: float) -> Result:
        """Solve again from the same graph: from -1 for fewer regions to 1 for more."""
        return Result(making.solved_again(self._segmentation, granularity, self.corrections))

    def merge(self, p: Position, q: Position, *more: Position) -> Result:
        """Make one of the regions at these positions. They must touch."""
        return self._corrected("merge", [p, q, *more])

    def split(self, p: Position, q: Position) -> Result:
        """Put two positions in different regions, along the best border between them."""
        return self._corrected("split", [p], [q])

    def delete(self, p: Position) -> Result:
        """Make background of the region at a position."""
        return self._corrected("delete", [p])

    def add(self, p: Position) -> Result:
        """Outline an object that was missed, around a position."""
        return self._corrected("add", [p])

    def _corrected(self, kind: str, *groups: Sequence[Position]) -> Result:
        correction = Correction.at(self._segmentation.image, kind, *groups)
        return Result(editing.corrected(self._segmentation, correction))

    def doubts(self, n: int) -> list[doubting.Doubt]:
        """The ``n`` least certain decisions, each as a position on either side.

        Two positions in different regions doubt the border between them. Two in one region
        doubt whether it should be split. Decisions that a correction has made are left out.
        """
        return doubting.doubts(self._segmentation, n, doubting.all_windows(self._segmentation))

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write all of the work to one .zarr folder, which `load` and the widget open."""
        from . import work

        work.save(self._segmentation, Path(path), overwrite=overwrite)

    def save_corrections(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a file that ``corrections=`` and ``--corrections`` replay on this image."""
        image = self._segmentation.measured
        save_corrections(Path(path), self.corrections, image, overwrite=overwrite)

    def save_labels(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the labels with their calibration, as a .tif file or a new .ome.zarr store."""
        from .writing import save_labels

        save_labels(self._segmentation, Path(path), overwrite=overwrite)

    def save_rois(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the outlines, and those of the nuclei, as a zip for ImageJ's ROI Manager."""
        from .writing import save_rois

        save_rois(self._segmentation, Path(path), overwrite=overwrite)

    def save_geojson(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the outlines as GeoJSON for QuPath, where cells have their nuclei."""
        from .writing import save_geojson

        save_geojson(self._segmentation, Path(path), overwrite=overwrite)
