"""What the Folder widget says of files and of a results folder."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ...batch.advice import for_the_widget
from ...batch.entries import Entry, entries_of
from ...batch.inputs import Input, find_sources
from ...batch.project import Project
from ...batch.records import Run
from ...images.image import Image
from ...runtime.words import counted

AXIS_NOUNS = {"C": "channel", "Z": "plane", "T": "frame"}
CHANNELS_NAMED = 6


def preview(folder: Path, pattern: str) -> str:
    """What a run would take."""
    sources, notes = find_sources([folder], pattern)
    first = sources[0]
    text = counted(len(sources), "image")
    if first.along:
        parts = (counted(len(names), AXIS_NOUNS[axis]) for axis, names in first.along.items())
        text += f" of {' and '.join(parts)}"
    fields = ", ".join(f"{name} = {value}" for name, value in first.fields.items())
    lines = [
        f"{text}, such as {first.paths[0].name}" + (f" ({fields})." if fields else "."),
        *notes,
    ]
    if channels := first.along.get("C"):
        numbered = (f"{name} (c{number})" for number, name in enumerate(channels[:CHANNELS_NAMED]))
        lines.append(f"Its channels are {', '.join(numbered)}.")
    missing = [path.name for source in sources for path in source.paths if not path.exists()]
    if missing:
        lines.append(f"Missing: {counted(len(missing), 'partner')}, such as {missing[0]}.")
    return " ".join(lines)


def first_image(folder: Path, pattern: str) -> tuple[Image, str]:
    """With its name."""
    (source, *_), _ = find_sources([folder], pattern)
    image, *_ = Input(source).read().values()
    return image, source.label.stem


@dataclass
class Listing:
    """The doubtful images come first. While they are reviewed, their order stays."""

    project: Project | None = None
    entries: list[Entry] = field(default_factory=list)
    current: str | None = None  # the name of the one that is open

    @classmethod
    def of(cls, folder: Path) -> Listing:
        project = Project(folder)
        entries = entries_of(project, project.run() or Run())
        return cls(project, sorted(entries, key=lambda entry: entry.trust))

    def update(self, newer: Listing) -> None:
        by_name = {entry.record.name: entry for entry in newer.entries}
        self.entries = [by_name[name] for name in self.names if name in by_name]

    @property
    def names(self) -> list[str]:
        return [entry.record.name for entry in self.entries]

    @property
    def place(self) -> int | None:
        return self.names.index(self.current) if self.current in self.names else None

    def beside(self, step: int, order: list[int]) -> int | None:
        """The next or the previous image that has labels, in the order on the screen."""
        start = (
            order.index(self.place) if self.place is not None else -1 if step > 0 else len(order)
        )
        following = order[start + 1 :] if step > 0 else order[:start][::-1]
        return next((place for place in following if self.entries[place].has_labels), None)

    def table(self) -> pd.DataFrame:
        rows = []
        for entry in self.entries:
            excluded = entry.record.excluded
            flags = [] if excluded is None else [f"Excluded: {excluded}"]
            corrections = sum(row.get("corrections", 0) for row in entry.record.rows)
            image = entry.record.image or entry.record.name
            remarks = for_the_widget(" ".join([*flags, *entry.flags]))
            rows.append((image, entry.count, corrections, remarks))
        return pd.DataFrame(rows, columns=["image", "count", "fixes", "flags"])
