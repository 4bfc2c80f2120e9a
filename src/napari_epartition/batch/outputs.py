"""Write the files of one image, so that they appear together with their record or not at all."""

import math
import shutil
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from ..measurements.csv_file import write_table
from ..results import tables, wording
from ..results.segmentation import Segmentation
from ..results.writing import save_geojson, save_labels, save_rois
from ..runtime.files import remove, whole_file
from ..runtime.version import VERSION
from ..runtime.words import significant
from .overlay import write_overlay
from .project import (
    GEOJSON,
    NEIGHBOURS,
    NUCLEI,
    NUCLEI_ZARR,
    OVERLAY,
    REGIONS,
    ROIS,
    THUMBNAIL,
    TIFF,
    ZARR,
    Project,
    stamp,
)
from .records import Record, Row

NOT_AVERAGED = ("frame", "label", "time_s", "centroid_", "position_", "poorly_supported")


def stage(
    made: Segmentation, record: Record, paths: dict[str, Path], extras: Collection[str], note: str
) -> Record:
    """Write the outputs that are not there yet. Gives the record with their rows."""
    labels, nuclei = (TIFF, NUCLEI) if made.in_memory else (ZARR, NUCLEI_ZARR)
    if not paths[labels].exists():
        save_labels(made, paths[labels], overwrite=False)
    if made.nucleus_mask:
        save_labels(made, paths[nuclei], overwrite=False, read=made.read_nuclei)
    for suffix, save in ((ROIS, save_rois), (GEOJSON, save_geojson)):
        if suffix in extras:
            save(made, paths[suffix], overwrite=False)
    if NEIGHBOURS in extras:
        write_table(paths[NEIGHBOURS], tables.neighbours(made), image=record.image)
    regions = tables.regions(made)
    regions.attrs["model"] = record.model
    write_table(paths[REGIONS], regions, image=record.image)
    write_overlay(paths[OVERLAY], paths[THUMBNAIL], made)
    rows = [_row(made, record, regions, time, note) for time in range(len(made.reports))]
    return record.model_copy(update={"rows": rows, "means": means_of(regions), "error": ""})


def commit(
    project: Project, record: Record, staged: dict[str, Path], *, replace_edited: bool
) -> None:
    """Move staged outputs into place. One that the user has changed is set aside, or else left."""
    name = record.name
    known = record.outputs
    project.write(record.model_copy(update={"rows": []}))
    with whole_file(project.table_path(name)) as part:
        shutil.copyfile(staged[REGIONS], part)
    stamps = {}
    for suffix, path in staged.items():
        target = project.output(name, suffix)
        is_edited = suffix in known and target.exists() and stamp(target) != known[suffix]
        if is_edited and not replace_edited and suffix not in (TIFF, ZARR):
            stamps[suffix] = known[suffix]
            continue
        if is_edited or (target.exists() and not record.stamp):
            project.set_aside(target)
        if path.exists():
            stamps[suffix] = stamp(path)
            target.parent.mkdir(exist_ok=True)
            if target.is_dir():
                remove(target)
            path.replace(target)
        else:
            remove(target)
    project.write(record.model_copy(update={"outputs": stamps, "version": VERSION}))


def means_of(regions: pd.DataFrame) -> dict[str, tuple[int, float]]:
    numeric = regions.select_dtypes(["number", "bool"])
    names = [name for name in numeric if not name.startswith(NOT_AVERAGED)]
    values = numeric[names].astype(float)
    pairs = zip(names, values.count().tolist(), values.mean().tolist(), strict=True)
    return {name: (count, mean) for name, count, mean in pairs if math.isfinite(mean)}


def _row(made: Segmentation, record: Record, regions: pd.DataFrame, time: int, note: str) -> Row:
    settings = made.settings
    report = made.reports[time]
    row = {
        "frame": time,
        "count": report.count,
        "content": settings.content,
        "size": significant(settings.size or 0, 6),
        "unit": settings.unit or "units",
        "axes": settings.axes,
        "spacing": " x ".join(f"{step:.6g}" for step in settings.spacing or ()),
        "mean_connect": round(report.history[-1].mean_connect, 4),
        "mean_cut": round(report.history[-1].mean_cut, 4),
        "support": None if math.isnan(report.support) else round(report.support, 3),
        "corrections": sum(one.time == time for one in made.corrections),
        "warnings": " ".join([*wording.frame_warnings(made, time), note]).strip(),
        "version": VERSION,
        "model": record.model,
    }
    if settings.positive:
        positives = int(regions["positive"][regions["frame"] == time].sum())
        row["positive_count"] = positives
        row["positive_share"] = round(positives / report.count, 4) if report.count else None
    return row
