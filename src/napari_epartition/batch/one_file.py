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
from ..corrections.store import fingerprint
from ..images.image import Image
from ..images.read import read_all
from ..images.tiff import write_labels
from ..measurements.csv_file import write_table
from ..pipeline import choosing, limits
from ..pipeline.guides import Guides
from ..pipeline.result import Result
from ..pipeline.run import run
from ..pipeline.settings import Settings
from ..runtime.files import remove, whole_file
from ..runtime.version import VERSION
from .inputs import folded, tagged
from .ledger import NEIGHBOURS, OVERLAY, REGIONS, SUFFIXES, TIFF, ZARR, Ledger, essence, stamp
from .overlay import write_overlay
from .shared import fit_file, misfit

Row = dict[str, Any]
COLUMNS = (
    "image", "name", "frame", "count", "content", "size", "unit", "axes", "spacing",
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
    neighbours: bool
    overwrite: bool
    corrected: set[str]  # the fingerprints met so far

    def __call__(self, source: Source, most_pixels: float = math.inf) -> list[Row] | None:
        """The file's rows of images.csv; None if it has more pixels, and is left for later."""
        try:
            series = read_all(source.path)
        except Exception as error:
            return [_failure(source, error)]
        if any(math.prod(image.data.shape) > most_pixels for image in series.values()):
            return None
        rows, content = [], cache(partial(stamp, source.path))  # read once, for all its series
        for key, image in series.items():
            part = source
            if len(series) > 1:
                name = f"{source.name}_{key}"
                name = tagged(name, source.path) if folded(name) in self.names else name
                part = Source(source.path, f"{source.shown} [{key}]", name)
            try:
                rows += self._segment(part, image, source.name, content())
            except Exception as error:  # one bad file never ends a run
                rows.append(_failure(part, error))
        return rows

    def _segment(self, source: Source, image: Image, file_name: str, content: str) -> list[Row]:
        ledger, name = self.ledger, source.name
        fitted = fit_file(image, self.settings, {})
        corrections: Sequence[Correction] = ()
        if self.corrections:
            self.corrected.add(mark := fingerprint(fitted.image))
            corrections = self.corrections.get(mark, ())
        is_large = math.prod(fitted.image.label_shape) > limits.TILED_ABOVE
        wanted = [ZARR if is_large else TIFF, REGIONS, OVERLAY] + [NEIGHBOURS] * self.neighbours
        paths = {suffix: ledger.output(name, suffix) for suffix in SUFFIXES}
        entry = {"stamp": content, "settings": essence(self.settings), "model": self.settings.model}
        entry |= {"axes": fitted.image.axes or "", "corrections": repr(corrections)}
        record = ledger.read(ledger.record_path(name))
        present = {suffix: path for suffix, path in paths.items() if path.exists()}
        stale = not entry.items() <= record.items()
        if self.overwrite:  # what a stopped run has already made anew need not be made again
            stale = stale or record.get("outputs") != _stamps(paths)
        elif stale and present:
            raise FileExistsError(
                f"{next(iter(present.values())).name} exists, and was not made from this "
                "file as it is now, with these settings and corrections. --overwrite replaces it"
            )
        entry |= {"source": str(source.path), "name": name, "file_name": file_name}
        if not stale and "rows" in record and set(wanted) <= set(present):
            ledger.write(ledger.record_path(name), record | entry)
            return record["rows"]

        if self.settings.model != fitted.model.name:
            raise FileExistsError(
                f"The folder's results were made with the model {self.settings.model}, and this "
                f"version has {fitted.model.name}. Choose another folder, or give --overwrite to "
                "make them all anew"
            )

        # A store is made under a hidden name, so that a run that fails or stops replaces nothing.
        store = ledger.hidden / paths[ZARR].name
        remove(store)
        result = run(fitted, Guides(), corrections, store if is_large else None)
        regions = result.measuring()
        pairs = result.pairing() if self.neighbours else None
        frames = result.fitted.frames()
        middle = choosing.sample_of(result.fitted, Guides(), frames[len(frames) // 2])
        notes = [] if choosing.is_open(fitted) else misfit(result.fitted, middle)
        rows = _rows(source, result, notes)

        for path in paths.values() if stale else ():
            remove(path)
        ledger.write(ledger.record_path(name), entry)
        write_table(ledger.table_path(name), regions, image=source.shown)
        if not paths[REGIONS].exists():
            with whole_file(paths[REGIONS]) as part:
                shutil.copyfile(ledger.table_path(name), part)
        if pairs is not None and not paths[NEIGHBOURS].exists():
            write_table(paths[NEIGHBOURS], pairs, image=source.shown)
        if not paths[OVERLAY].exists():
            write_overlay(paths[OVERLAY], result, middle.frame)
        if paths[wanted[0]].exists():
            remove(store)
        elif is_large:
            store.rename(paths[ZARR])
        else:
            with whole_file(paths[TIFF]) as part:
                write_labels(part, result.labels, result.fitted.image)
        ledger.write(
            ledger.record_path(name),
            entry | {"rows": rows, "outputs": _stamps(paths) if stale else None},
        )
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


def _rows(source: Source, result: Result, notes: list[str]) -> list[Row]:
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
            "warnings": " ".join([*result.frame_warnings(time), *notes]),
            "version": VERSION,
            "model": settings.model,
        }
        for time, report in enumerate(result.reports)
    ]
