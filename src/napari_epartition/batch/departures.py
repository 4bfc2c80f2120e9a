"""Images that were deleted or renamed, or that have failed, and what they leave behind."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..corrections.correction import Correction
from ..corrections.file import read_corrections
from .inputs import Input, input_of
from .project import CORRECTIONS, OUTPUTS, SET_ASIDE, Project
from .records import Record, Run


def find(project: Project, records: dict[str, Record], inputs: list[Input]) -> list[Record]:
    """Those whose files are gone from a folder that this run reads, or live on under other names.

    A folder that is gone as a whole may only be on another disk, so its images stay.
    """
    own = {one.name: one.source.paths[0].parent for one in inputs}
    known = [record for record in records.values() if record.sources]
    used = {path for one in inputs for path in one.source.paths}
    folders = {path.parent: path.parent for path in used}  # where each is now
    for record in known:
        if folder := own.get(input_of(project, record).name):
            folders[project.sources_of(record)[0].parent] = folder
    new = [one for one in inputs if one.name not in records]
    gone = []
    for record in known:
        if input_of(project, record).name in own:
            continue
        paths = project.sources_of(record)
        if used.intersection(paths):  # another pattern joins them otherwise
            gone.append(record)
        elif not any(path.exists() for path in paths):
            is_renamed = any(one.stamp == record.stamp for one in new)
            folder = folders.get(paths[0].parent)
            if is_renamed or (folder and not (folder / paths[0].name).exists()):
                gone.append(record)
    return gone


def lost_series(
    project: Project, records: dict[str, Record], series: Mapping[str, Collection[str]]
) -> list[Record]:
    """``series`` has, for each input that was read, the names of the records that it gives now."""
    return [
        record
        for record in records.values()
        if record.sources
        and record.name not in series.get(input_of(project, record).name, [record.name])
    ]


@dataclass
class Legacy:
    """What the user did to images under their earlier names. It goes by their content."""

    corrections: dict[str, list[Correction]]  # by fingerprint
    exclusions: dict[str, str | None]  # by `Record.identity`
    gone: dict[str, Record]  # likewise
    taken: set[str] = field(default_factory=set)  # fingerprints

    @classmethod
    def of(
        cls, project: Project, run: Run, records: dict[str, Record], gone: list[Record]
    ) -> Legacy:
        in_place = project.folder.glob(f"*{CORRECTIONS}")
        found = _readable([*_set_aside(project), *in_place])
        exclusions = {record.identity: record.excluded for record in records.values()}
        return cls(
            corrections=dict(found.values()),
            exclusions={**run.exclusions, **exclusions},
            gone={record.identity: record for record in gone},
        )

    def take(self, made_on: str) -> list[Correction]:
        self.taken.add(made_on)
        return self.corrections.get(made_on, [])

    def clear_up(self, project: Project, done: Collection[str]) -> None:
        """Corrections that an image has taken up again need no second copy."""
        held = _readable([project.output(name, CORRECTIONS) for name in done if self.taken])
        for path, (made_on, corrections) in _readable(_set_aside(project)).items():
            if made_on in self.taken and (made_on, corrections) in held.values():
                path.unlink()


def _set_aside(project: Project) -> list[Path]:
    paths = (project.folder / SET_ASIDE).glob(f"*{CORRECTIONS}")
    return sorted(paths, key=lambda path: path.stat().st_mtime)


def _readable(paths: list[Path]) -> dict[Path, tuple[str, list[Correction]]]:
    found = {}
    for path in paths:
        with suppress(ValueError, OSError):  # damage is reported with its own image
            found[path] = read_corrections(path)
    return found


def see_off(project: Project, gone: list[Record]) -> list[str]:
    """Set their results aside. Gives a note on each."""
    notes = []
    for record in gone:
        if record.excluded is not None:
            run = project.run() or Run()
            run.exclusions[record.identity] = record.excluded
            project.write_run(run)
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
