"""Segment one input file, and write its outputs."""

from __future__ import annotations

import math
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..corrections.correction import Correction
from ..corrections.file import fingerprint
from ..images.image import Image
from ..images.read import read_all
from ..measurements.csv_file import write_table
from ..planning import choosing, limits
from ..planning.guides import Guides
from ..planning.request import Request
from ..planning.sampling import sample_of
from ..results import tables, wording
from ..results.making import run
from ..results.segmentation import Segmentation
from ..results.writing import save_geojson, save_labels, save_rois
from ..runtime.errors import BAD_INPUT
from ..runtime.files import remove, whole_file
from ..runtime.version import VERSION
from ..settings.model_option import name_of
from ..settings.options import Settings
from .inputs import folded, tagged
from .ledger import (
    GEOJSON,
    NEIGHBOURS,
    NUCLEI,
    NUCLEI_ZARR,
    OVERLAY,
    REGIONS,
    ROIS,
    SUFFIXES,
    TIFF,
    ZARR,
    Ledger,
    corrections_key,
    settings_key,
    stamp,
)
from .overlay import write_overlay
from .shared import misfit, request_for

Row = dict[str, Any]
COLUMNS = (
    "image", "name", "frame", "count", "positive_count", "positive_share",
    "content", "size", "unit", "axes", "spacing",
    "mean_connect", "mean_cut", "support", "warnings", "error", "version", "model",
)  # fmt: skip


@dataclass(frozen=True)
class Source:
    path: Path
    shown: str  # in tables: the path from the folder that the inputs share
    name: str  # that its outputs begin with


@dataclass(frozen=True)
class Worker:
    ledger: Ledger
    settings: Settings
    corrections: Mapping[str, Sequence[Correction]]  # by the fingerprint of their image
    names: frozenset[str]  # of all inputs, folded
    extras: tuple[str, ...]  # the suffixes of the outputs that were asked for
    overwrite: bool
    corrected: set[str]  # the fingerprints met so far

    def __call__(self, source: Source, most_pixels: float = math.inf) -> list[Row] | None:
        """The file's rows of images.csv; None if it has more pixels, and is left for later."""
        try:
            series = read_all(source.path)
        except BAD_INPUT as error:
            return [_failure(source, error)]
        if any(math.prod(image.data.shape) > most_pixels for image in series.values()):
            return None
        rows = []
        content = cache(partial(stamp, source.path))  # read once, for all its series
        for key, image in series.items():
            part = source
            if len(series) > 1:
                name = f"{source.name}_{key}"
                name = tagged(name, source.path) if folded(name) in self.names else name
                part = Source(source.path, f"{source.shown} [{key}]", name)
            try:
                rows += self._segment(part, image, source.name, content())
            except BAD_INPUT as error:  # one bad file never ends a run
                rows.append(_failure(part, error))
        return rows

    def _segment(self, source: Source, image: Image, file_name: str, content: str) -> list[Row]:
        ledger = self.ledger
        request = request_for(image, self.settings)
        corrections = self._corrections_of(request.image)
        paths = {suffix: ledger.output(source.name, suffix) for suffix in SUFFIXES}
        made_from = {
            "stamp": content,
            "settings": settings_key(self.settings),
            "model": name_of(self.settings.model),
            "axes": request.image.axes,
            "corrections": corrections_key(corrections),
        }
        entry = made_from | {
            "source": str(source.path),
            "name": source.name,
            "file_name": file_name,
        }
        record_path = ledger.record_path(source.name)
        record = ledger.read(record_path)
        is_stale = self._is_stale(record, made_from, paths)
        is_whole = all(paths[suffix].exists() for suffix in self._wanted(request))
        if is_whole and not is_stale and "rows" in record:
            ledger.write(record_path, record | entry)
            return record["rows"]

        if name_of(self.settings.model) != request.model.name:
            raise FileExistsError(
                f"The folder's results were made with the model {self.settings.model}, and this "
                f"version has {request.model.name}. Choose another folder, or give --overwrite to "
                "make them all anew"
            )
        with ledger.staging(source.name) as staged:  # a run that fails or stops replaces nothing
            rows = self._make(source, request, corrections, staged)
            for path in paths.values() if is_stale else ():
                remove(path)
            ledger.write(record_path, entry)
            with whole_file(ledger.table_path(source.name)) as part:
                shutil.copyfile(staged[REGIONS], part)
            for suffix in (NUCLEI, NUCLEI_ZARR, *self._wanted(request)):
                if staged[suffix].exists() and not paths[suffix].exists():
                    staged[suffix].rename(paths[suffix])
        outputs = _stamps(paths) if is_stale else None
        ledger.write(record_path, entry | {"rows": rows, "outputs": outputs})
        return rows

    def _corrections_of(self, image: Image) -> Sequence[Correction]:
        if not self.corrections:
            return ()
        made_on = fingerprint(image)
        self.corrected.add(made_on)
        return self.corrections.get(made_on, ())

    def _wanted(self, request: Request) -> list[str]:
        is_large = limits.is_large(math.prod(request.image.label_shape))
        suffixes = [REGIONS, OVERLAY, ZARR if is_large else TIFF]
        return [*self.extras, *suffixes]

    def _is_stale(self, record: Row, made_from: Row, paths: dict[str, Path]) -> bool:
        """Whether the outputs that are there must go. That takes --overwrite."""
        differs = any(record.get(name) != value for name, value in made_from.items())
        if self.overwrite:  # what a stopped run has already made anew need not be made again
            return differs or record.get("outputs") != _stamps(paths)
        present = [path for path in paths.values() if path.exists()]
        if differs and present:
            raise FileExistsError(
                f"{present[0].name} exists, and was not made from this file as it is now, with "
                "these settings and corrections. --overwrite replaces it"
            )
        return differs

    def _make(
        self,
        source: Source,
        request: Request,
        corrections: Sequence[Correction],
        paths: dict[str, Path],
    ) -> list[Row]:
        """Write the outputs, and give the rows of images.csv."""
        is_large = ZARR in self._wanted(request)
        made = run(request, Guides(), corrections, paths[ZARR] if is_large else None)
        if not is_large:
            save_labels(made, paths[TIFF], overwrite=False)
        if made.nucleus_mask:
            path = paths[NUCLEI_ZARR if is_large else NUCLEI]
            save_labels(made, path, overwrite=False, read=made.read_nuclei)
        for suffix, save in ((ROIS, save_rois), (GEOJSON, save_geojson)):
            if suffix in self.extras:
                save(made, paths[suffix], overwrite=False)
        regions = tables.regions(made)
        write_table(paths[REGIONS], regions, image=source.shown)
        if NEIGHBOURS in self.extras:
            write_table(paths[NEIGHBOURS], tables.neighbours(made), image=source.shown)
        middle = made.frames[len(made.frames) // 2].plan.frame
        write_overlay(paths[OVERLAY], made, middle)
        note = ""
        if not choosing.is_open(request.settings):
            note = misfit(made.plan, sample_of(middle, made.plan.content, Guides()))
        rows = _rows(source, made, note)
        if made.settings.positive:
            for row in rows:
                positives = int(regions["positive"][regions["frame"] == row["frame"]].sum())
                row["positive_count"] = positives
                row["positive_share"] = round(positives / row["count"], 4) if row["count"] else None
        return rows


def _stamps(paths: dict[str, Path]) -> list[str]:
    return [VERSION, *(stamp(path) for path in paths.values() if path.exists())]


def _failure(source: Source, error: Exception) -> Row:
    return {
        "image": source.shown,
        "name": source.name,
        "error": str(error) or type(error).__name__,
        "version": VERSION,
    }


def _rows(source: Source, result: Segmentation, note: str) -> list[Row]:
    settings = result.settings
    return [
        {
            "image": source.shown,
            "name": source.name,
            "frame": time,
            "count": report.count,
            "content": settings.content,
            "size": float(f"{settings.size:.6g}"),
            "unit": settings.unit or "units",
            "axes": settings.axes,
            "spacing": " x ".join(f"{step:.6g}" for step in settings.spacing or ()),
            "mean_connect": round(report.history[-1].mean_connect, 4),
            "mean_cut": round(report.history[-1].mean_cut, 4),
            "support": None if math.isnan(report.support) else round(report.support, 3),
            "warnings": " ".join([*wording.frame_warnings(result, time), note]).strip(),
            "version": VERSION,
            "model": result.plan.model.name,
        }
        for time, report in enumerate(result.reports)
    ]
