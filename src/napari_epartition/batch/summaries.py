"""The tables and the page that describe a whole results folder."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ..measurements.csv_file import as_text, join_files, write_rows
from ..settings.model_option import name_of
from ..settings.options import Settings
from .ledger import REGIONS, Ledger, settings_key
from .one_file import COLUMNS, Row
from .page import page


def summarise(ledger: Ledger, settings: Settings, rows: list[Row]) -> list[str]:
    """Write them, with what earlier runs of the same settings left in the folder. Gives notes."""
    earlier_rows, notes = _earlier(ledger, settings, {row["name"] for row in rows})
    rows = sorted([*rows, *earlier_rows], key=lambda row: row["name"])
    names = dict.fromkeys(row["name"] for row in rows if "error" not in row)
    tables = list(map(ledger.table_path, names))
    cells = ([as_text(row.get(column)) for column in COLUMNS] for row in rows)
    publish(ledger, "regions.csv", lambda part: join_files(part, tables))
    publish(ledger, "images.csv", lambda part: write_rows(part, COLUMNS, cells))
    publish(
        ledger, "index.html", lambda part: part.write_text(page(rows), "utf-8", "backslashreplace")
    )
    used = sorted({row["unit"] for row in rows if "unit" in row})
    if len(used) > 1:
        notes.append(
            f"The images have different units ({', '.join(used)}): each has its own columns."
        )
    return notes


def _earlier(ledger: Ledger, settings: Settings, own: set[str]) -> tuple[list[Row], list[str]]:
    """The rows of other images in the folder, and notes on those that are left out."""
    records = ledger.records()
    contents = {record["stamp"] for record in records if record["name"] in own}
    rows = []
    notes = []
    for record in records:
        name = record["name"]
        if name in own or "rows" not in record:
            continue
        if record["settings"] != settings_key(settings):
            notes.append(f"{name} was made with other settings, and is left out of the tables.")
        elif record["model"] != name_of(settings.model):
            notes.append(f"{name} was made with another model, and is left out of the tables.")
        elif record["stamp"] in contents and not Path(record["source"]).exists():
            notes.append(f"{name} has been renamed, and counts under its new name only.")
        elif ledger.output(name, REGIONS).exists():
            rows += record["rows"]
    return rows, notes


def publish(ledger: Ledger, name: str, write: Callable[[Path], object]) -> None:
    part = ledger.hidden / name
    write(part)
    ledger.note_summary(name, part)
    part.replace(ledger.out / name)
