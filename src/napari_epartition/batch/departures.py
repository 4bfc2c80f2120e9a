"""Images that were deleted or renamed, or that have failed."""

from __future__ import annotations

from collections.abc import Collection

from ..corrections.correction import Correction
from ..corrections.file import read_corrections
from .inputs import Input, input_of
from .project import CORRECTIONS, OUTPUTS, SET_ASIDE, Project
from .records import Record


def find(project: Project, records: dict[str, Record], inputs: list[Input]) -> list[Record]:
    """Those whose files are gone from a folder that this run reads, or live on under other names.

    A folder that is gone as a whole may only be on another disk, so its images stay.
    """
    own = {one.name for one in inputs}
    folders = {path.parent for one in inputs for path in one.source.paths}
    used = {path for one in inputs for path in one.source.paths}
    new = [one for one in inputs if one.name not in records]
    gone = []
    for record in records.values():
        if not record.sources or input_of(project, record).name in own:
            continue
        paths = project.sources_of(record)
        if used.intersection(paths):  # another pattern joins them otherwise
            gone.append(record)
        elif not any(path.exists() for path in paths):
            is_renamed = any(one.stamp == record.stamp for one in new)
            gone += [record] if is_renamed or paths[0].parent in folders else []
    return gone


def corrections_of(project: Project, gone: list[Record]) -> dict[str, list[Correction]]:
    """By fingerprint, so that they follow an image that was renamed."""
    paths = (project.output(record.name, CORRECTIONS) for record in gone)
    return dict(read_corrections(path) for path in paths if path.exists())


def see_off(project: Project, gone: list[Record], done: Collection[str]) -> list[str]:
    """Set their results aside. Gives a note on each."""
    successors = {record.stamp: record for record in map(project.record, done)} if gone else {}
    notes = []
    for record in gone:
        successor = successors.get(record.stamp)
        if successor and record.excluded is not None:
            project.write(successor.model_copy(update={"excluded": record.excluded}))
        for suffix in (*OUTPUTS, CORRECTIONS):
            project.set_aside(project.output(record.name, suffix))
        project.table_path(record.name).unlink(missing_ok=True)
        project.record_path(record.name).unlink()
        if record.rows:
            notes.append(f"{record.image} is gone or renamed: its results are now in {SET_ASIDE}/.")
    return notes


def note_failure(project: Project, failed: Record) -> None:
    """Results from before stay, and so do their rows."""
    record = project.record(failed.name) if project.record_path(failed.name).exists() else failed
    place = {"image": failed.image, "sources": failed.sources, "fields": failed.fields}
    project.write(record.model_copy(update={"error": failed.error} | place))
