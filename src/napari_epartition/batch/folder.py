"""A run over many files, into one folder. Running it again resumes it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..corrections.store import read_corrections
from ..measurements.csv_file import as_text, join_files, write_rows
from ..models.model import built_in
from ..pipeline import limits
from ..pipeline.fitting import model_notes
from ..pipeline.settings import Settings
from ..runtime.monitor import within
from ..runtime.threads import in_threads
from .inputs import find_inputs, folded, output_names
from .ledger import REGIONS, Ledger, essence, request_key
from .one_file import COLUMNS, Row, Source, Worker
from .page import page
from .shared import settle, with_axes

SIDE_BY_SIDE = 2**22  # pixels: smaller files get a core each, and larger ones all cores in turn


@dataclass(frozen=True, kw_only=True)
class Batch:
    inputs: Sequence[str | Path]
    out: Path
    settings: Settings = field(default_factory=Settings)
    changes: Mapping[str, Any] = field(default_factory=dict)  # these overrule settings and files
    corrections: Sequence[Path] = ()
    per_file: bool = False
    neighbours: bool = False
    overwrite: bool = False


@dataclass(frozen=True)
class Outcome:
    rows: list[Row]  # of images.csv, for this run's inputs
    notes: list[str]
    errors: list[str]

    def summary(self) -> str:
        done = [row for row in self.rows if "error" not in row]
        regions, images = sum(row["count"] for row in done), len({row["name"] for row in done})
        text = f"{regions:,} regions in {images} image{'s' * (images != 1)}"
        return text + f"; {len(self.rows) - len(done)} failed" * (len(done) < len(self.rows))


def run_batch(batch: Batch) -> Outcome:
    paths = find_inputs(batch.inputs)
    if not paths:
        raise ValueError(f"No images were found in {', '.join(map(str, batch.inputs))}")
    ledger = Ledger(batch.out)
    ledger.hidden.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(ledger.hidden / "lock", blocking=False, thread_local=False):
            settings = _shared_settings(batch, ledger, paths)
            return _segment_all(batch, ledger, paths, settings)
    except Timeout as error:
        raise RuntimeError(f"Another run is writing to {batch.out}") from error


def _shared_settings(batch: Batch, ledger: Ledger, paths: list[Path]) -> Settings:
    path = batch.out / "settings.toml"
    advice = "Choose another folder, or give --overwrite"
    if not batch.overwrite and (foreign := ledger.foreign_summaries()):
        raise FileExistsError(
            f"{batch.out / foreign[0]} exists, and is not as a run left it. {advice}"
        )
    given = with_axes(paths, batch.settings, batch.changes)
    request = request_key(given, given.changed(batch.changes), batch.per_file)
    earlier = (
        Settings.load(path) if path.exists() and not batch.overwrite and ledger.records() else None
    )
    if earlier and ledger.run().get("request") == request:
        settings = (
            replace(earlier, axes=given.axes, axes_for=given.axes_for) if given.axes else earlier
        )
    else:
        settings = settle(paths, given, batch.changes, per_file=batch.per_file)
    if earlier and essence(earlier) != essence(settings):
        raise FileExistsError(
            f"{batch.out} holds results that were made with other settings. {advice}"
        )
    settings = replace(settings, model=earlier.model if earlier else built_in().name)
    ledger.note_run(request=request)
    _publish(ledger, path.name, lambda part: part.write_text(settings.to_toml(), "utf-8"))
    return settings


def _segment_all(batch: Batch, ledger: Ledger, paths: list[Path], settings: Settings) -> Outcome:
    taken = {Path(record["source"]): record["file_name"] for record in ledger.records()}
    taken = {path: name for path, name in taken.items() if path.exists()}
    names = output_names(paths, taken, ledger)
    folders = zip(*(path.parent.parts for path in (*paths, *taken)), strict=False)
    root = list(takewhile(lambda parts: len(set(parts)) == 1, folders))
    sources = [
        Source(p, Path(*p.parts[len(root) :]).as_posix(), name)
        for p, name in zip(paths, names, strict=True)
    ]
    loaded = [read_corrections(path) for path in batch.corrections]
    if len(dict(loaded)) < len(loaded):
        raise ValueError("Two files of corrections belong to the same image: give one of them")
    worker = Worker(
        ledger,
        settings,
        dict(loaded),
        frozenset(map(folded, names)),
        batch.neighbours,
        batch.overwrite,
        set(),
    )

    found: list[list[Row] | None] = [None] * len(sources)
    if len(sources) > 1:
        memory = 2 * limits.BYTES_PER_PIXEL * SIDE_BY_SIDE
        found = in_threads(
            "Segmenting files", lambda source: worker(source, SIDE_BY_SIDE), sources, memory
        )
    rows = []
    for source, done in zip(sources, found, strict=True):
        with within(source.shown):
            rows += done or worker(source) or []

    errors = [f"{row['image']}: {row['error']}" for row in rows if "error" in row]
    for path, (mark, _) in zip(batch.corrections, loaded, strict=True):
        errors += [f"{path}: these corrections were made on none of the images"] * (
            mark not in worker.corrected
        )
    notes = list(
        dict.fromkeys(f"{row['image']}: {row['warnings']}" for row in rows if row.get("warnings"))
    )
    if settings.model != batch.settings.model:
        notes += model_notes(batch.settings.model)
    return Outcome(rows, notes + _summarise(ledger, settings, rows), errors)


def _summarise(ledger: Ledger, settings: Settings, rows: list[Row]) -> list[str]:
    """Write the run's tables, with what earlier runs of the same settings left in the folder."""
    own, records = {row["name"] for row in rows}, ledger.records()
    contents = {record["stamp"] for record in records if record["name"] in own}
    notes = []
    for record in records:
        if record["name"] in own or "rows" not in record:
            continue
        if record["settings"] != essence(settings):
            notes.append(
                f"{record['name']} was made with other settings, and is left out of the tables."
            )
        elif record["model"] != settings.model:
            notes.append(
                f"{record['name']} was made with another model, and is left out of the tables."
            )
        elif record["stamp"] in contents and not Path(record["source"]).exists():
            notes.append(f"{record['name']} has been renamed, and counts under its new name only.")
        elif ledger.output(record["name"], REGIONS).exists():
            rows = rows + record["rows"]
    rows = sorted(rows, key=lambda row: row["name"])
    parts = list(
        dict.fromkeys(ledger.table_path(row["name"]) for row in rows if "error" not in row)
    )
    _publish(ledger, "regions.csv", lambda part: join_files(part, parts))
    cells = ([as_text(row.get(column)) for column in COLUMNS] for row in rows)
    _publish(ledger, "images.csv", lambda part: write_rows(part, COLUMNS, cells))
    _publish(
        ledger, "index.html", lambda part: part.write_text(page(rows), "utf-8", "backslashreplace")
    )
    used = sorted({row["unit"] for row in rows if "unit" in row})
    mixed = f"The images have different units ({', '.join(used)}): each has its own columns."
    return notes + [mixed] * (len(used) > 1)


def _publish(ledger: Ledger, name: str, write: Callable[[Path], object]) -> None:
    part = ledger.hidden / name
    write(part)
    ledger.note_summary(name, part)
    part.replace(ledger.out / name)
