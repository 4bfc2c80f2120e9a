"""Each image of a results folder, as the tables, the report and the Folder widget list it."""

from dataclasses import dataclass

from ..settings.model_option import name_of
from .project import Project
from .records import Record, Row, Run, settings_key


@dataclass(frozen=True)
class Entry:
    record: Record
    has_labels: bool
    columns: dict[str, str]  # from the pattern and the layout
    is_in_layout: bool
    caveat: str  # if it was not made as the others were

    @property
    def counts(self) -> bool:
        return self.has_labels and self.record.excluded is None

    @property
    def count(self) -> int:
        return sum(row["count"] for row in self.record.rows)

    @property
    def error(self) -> str:
        return self.record.error or ("" if self.has_labels else "Its labels are missing.")

    @property
    def flags(self) -> list[str]:
        warnings = (row.get("warnings", "") for row in self.record.rows if self.has_labels)
        return list(dict.fromkeys(filter(None, [self.error, self.caveat, *warnings])))

    @property
    def trust(self) -> tuple[bool, bool, bool, float]:
        """Sorts the doubtful ones first, and the excluded ones last."""
        supports = [row["support"] for row in self.record.rows if row.get("support") is not None]
        return (
            self.record.excluded is not None,
            not self.error,
            not self.flags,
            min(supports, default=1),
        )

    def rows(self) -> list[Row]:
        record = self.record
        shared = {"image": record.image or record.name, "name": record.name, **self.columns}
        shared |= {"error": self.error}
        if record.excluded is not None:
            shared["excluded"] = record.excluded or "yes"
        if not self.has_labels:
            return [dict(shared)]
        return [
            row | shared | {"warnings": f"{row['warnings']} {self.caveat}".strip()}
            for row in record.rows
        ]


def entries_of(project: Project, run: Run) -> list[Entry]:
    settings = project.settings()
    shared = settings and (settings_key(settings), name_of(settings.model))
    entries = []
    for record in project.records().values():
        has_labels = bool(record.rows) and project.labels_suffix(record.name) is not None
        listed = run.layout.values_for(record.fields | {"image": record.image})
        columns = record.fields | (listed or dict.fromkeys(run.layout.columns, ""))
        caveat = ""
        if has_labels and shared != (record.settings, record.model):
            caveat = "It was made with other settings or another model than the folder's."
        entries.append(Entry(record, has_labels, columns, listed is not None, caveat))
    return entries
