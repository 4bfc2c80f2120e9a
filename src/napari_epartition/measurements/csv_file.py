"""CSV files that spreadsheets open as they were meant."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..runtime.files import whole_file

if TYPE_CHECKING:
    import pandas as pd

ENCODING = "utf-8-sig"  # without the mark, Excel misreads µ and every name that is not ASCII


def as_text(cell: Any) -> Any:
    """A spreadsheet would run text that begins like a formula. An apostrophe keeps it text."""
    return (
        f"'{cell}"
        if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        else cell
    )


def write_rows(path: Path, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    with (
        whole_file(path) as part,
        part.open("w", newline="", encoding=ENCODING, errors="backslashreplace") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)


def write_table(path: Path, table: pd.DataFrame, **first: str) -> None:
    """``first`` are further columns, each with one text in all its rows. The table's ``attrs``
    follow its own columns in the same way.
    """
    columns: list[Sequence[Any]] = [[as_text(text)] * len(table) for text in first.values()]
    for _, column in table.items():
        if column.dtype.kind == "f":
            columns.append(["" if value != value else f"{value:.12g}" for value in column.tolist()])
        else:
            columns.append(
                column.tolist()
                if column.dtype.kind in "biu"
                else list(map(as_text, column.fillna("")))
            )
    columns += [[as_text(text)] * len(table) for text in table.attrs.values()]
    write_rows(
        path, map(as_text, [*first, *table.columns, *table.attrs]), zip(*columns, strict=True)
    )


def join_files(path: Path, parts: Sequence[Path]) -> None:
    """One file with the rows of all. Cells of a column that a part lacks stay empty."""

    def rows(part: Path) -> Iterable[list[str]]:
        with part.open(newline="", encoding=ENCODING) as file:
            yield from csv.reader(file)

    header = list(dict.fromkeys(name for part in parts for name in next(iter(rows(part)), ()))) or [
        "image",
        "frame",
        "label",
    ]

    def aligned() -> Iterable[list[str]]:
        for part in parts:
            lines = iter(rows(part))
            own = next(lines, [])
            places = [own.index(name) if name in own else None for name in header]
            yield from (
                lines
                if own == header
                else ([line[i] if i is not None else "" for i in places] for line in lines)
            )

    write_rows(path, header, aligned())
