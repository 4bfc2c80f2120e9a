"""CSV files that spreadsheets open as they were meant."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..runtime.files import whole_file

if TYPE_CHECKING:
    import pandas as pd

ENCODING = "utf-8-sig"  # without the mark, Excel misreads µ and every name that is not ASCII


def as_text(cell: Any) -> Any:
    """A spreadsheet would run text that begins like a formula. An apostrophe keeps it text."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{cell}"
    return cell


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

    def constant(texts: Iterable[str]) -> list[list[str]]:
        return [[as_text(text)] * len(table) for text in texts]

    own = [_cells(column) for _, column in table.items()]
    columns = [*constant(first.values()), *own, *constant(table.attrs.values())]
    header = [as_text(name) for name in (*first, *table.columns, *table.attrs)]
    write_rows(path, header, zip(*columns, strict=True))


def _cells(column: pd.Series) -> list[Any]:
    if column.dtype.kind == "f":
        return ["" if math.isnan(value) else f"{value:.12g}" for value in column.tolist()]
    if column.dtype.kind in "biu":
        return column.tolist()
    return [as_text(cell) for cell in column.fillna("")]


def join_files(path: Path, parts: Sequence[Path]) -> None:
    """One file with the rows of all. Cells of a column that a part lacks stay empty."""
    names = (name for part in parts for name in next(_read_rows(part), ()))
    header = list(dict.fromkeys(names)) or ["image", "frame", "label"]
    write_rows(path, header, (row for part in parts for row in _rows_under(header, part)))


def _read_rows(path: Path) -> Iterator[list[str]]:
    with path.open(newline="", encoding=ENCODING) as file:
        yield from csv.reader(file)


def _rows_under(header: list[str], path: Path) -> Iterator[list[str]]:
    rows = _read_rows(path)
    own_header = next(rows, [])
    if own_header == header:
        yield from rows
        return
    for row in rows:
        cells = dict(zip(own_header, row, strict=True))
        yield [cells.get(name, "") for name in header]
