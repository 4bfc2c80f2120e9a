"""The tables and the page that describe a whole results folder."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from ..measurements.csv_file import as_text, join_files, write_rows
from ..runtime.words import counted
from .entries import Entry, entries_of
from .project import Project, stamp
from .records import Run
from .report import page
from .statistics import summary_rows

COLUMNS = (
    "image", "name", "frame", "count", "positive_count", "positive_share", "content", "size",
    "unit", "axes", "spacing", "mean_connect", "mean_cut", "support", "corrections", "excluded",
    "warnings", "error", "version", "model",
)  # fmt: skip
RESERVED = {
    *COLUMNS, "label", "level", "images", "regions", "outlier", "positive", "neighbours", "nuclei",
    "has_nucleus", "solidity", "eccentricity", "touches_edge", "background", "poorly_supported",
    "time_s",
}  # fmt: skip
# Those with a unit or a channel at their end.
MEASURED = re.compile(
    r"(area|volume|perimeter|surface|background|axis_m..or|(centroid|position)_[zyx])_.*"
    r"|(nucleus_|cytoplasm_)?intensity_(mean|std|min|max|sum).*"
    r"|(nucleus|cytoplasm)_(area|volume|to)_.*"
)


def check_column_names(names: Iterable[str]) -> None:
    for name in names:
        if name in RESERVED or MEASURED.fullmatch(name):
            raise ValueError(f"The tables have a column {name!r} already: give yours another name")


def summarise(project: Project) -> list[str]:
    """Write them for the labels that are in the folder. Gives notes."""
    run = project.run() or Run()
    entries = entries_of(project, run)
    further = list(dict.fromkeys(name for entry in entries for name in entry.columns))
    counting = [entry for entry in entries if entry.counts]
    parts = {project.table_path(entry.record.name): entry.columns for entry in counting}
    header = [*COLUMNS[:2], *further, *COLUMNS[2:]]
    rows = [row for entry in entries for row in entry.rows()]
    summary = summary_rows(counting, run)
    text = page(entries, run, project.settings())

    publish(project, "regions.csv", lambda part: join_files(part, parts, further))
    publish(project, "images.csv", lambda part: _write(part, header, rows))
    summary_header = dict.fromkeys(
        ["level", "image", *further, *(name for row in summary for name in row)]
    )
    publish(project, "summary.csv", lambda part: _write(part, list(summary_header), summary))
    publish(project, "index.html", lambda part: part.write_text(text, "utf-8", "backslashreplace"))
    return _notes(entries, run)


def _write(path: Path, header: list[str], rows: list[dict[str, object]]) -> None:
    cells = ([as_text(row.get(column)) for column in header] for row in rows)
    write_rows(path, map(as_text, header), cells)


def _notes(entries: list[Entry], run: Run) -> list[str]:
    notes = [f"{entry.record.image}: {entry.caveat}" for entry in entries if entry.caveat]
    units = sorted({row["unit"] for entry in entries for row in entry.record.rows})
    if len(units) > 1:
        notes.append(
            f"The images have different units ({', '.join(units)}): each has its own columns."
        )
    unlisted = [entry.record.image for entry in entries if not entry.is_in_layout]
    if unlisted and run.layout.columns:
        notes.append(f"The layout lacks {counted(len(unlisted), 'image')}, such as {unlisted[0]}.")
    return notes


def publish(project: Project, name: str, write: Callable[[Path], object]) -> None:
    """One that the user has changed is set aside."""
    part = project.hidden / name
    write(part)
    run = project.run() or Run()
    known = run.summaries.get(name, [])
    target = project.folder / name
    if target.exists() and stamp(target) not in known:
        project.set_aside(target)
    # Before it is moved into place, so that either version of it is then known as ours.
    run.summaries[name] = [*known[-1:], stamp(part)]
    project.write_run(run)
    part.replace(target)
