"""CSV files that spreadsheets open as they were meant."""

from __future__ import annotations

import codecs
import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..runtime.files import whole_file

if TYPE_CHECKING:
    import pandas as pd

ENCODING = "utf-8-sig"  # without the mark, Excel misreads µ and every name that is not ASCII
LINE_END = b"\r\n"


def as_text(cell: Any) -> Any:
    """A spreadsheet would run text that begins like a formula. An apostrophe keeps it text."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return cell if re.fullmatch(r"-\d+(\.\d+)?", cell) else f"'{cell}"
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


def join_files(path: Path, parts: Mapping[Path, Mapping[str, str]], further: Sequence[str]) -> None:
    """One file with the rows of all, and each part's texts in ``further`` columns at the end.

    Cells of a column that a part lacks stay empty.
    """
    headers = {part: _header(part) for part in parts}
    names = (name for header in dict.fromkeys(headers.values()) for name in header)
    header = tuple(dict.fromkeys(names)) or ("image", "frame", "label")
    with whole_file(path) as target, target.open("wb") as file:
        file.write(codecs.BOM_UTF8 + _line([*header, *map(as_text, further)]))
        for part, texts in parts.items():
            if headers[part] == header:  # as bytes, which is many times as fast
                _, _, body = part.read_bytes().partition(LINE_END)
            else:
                body = b"".join(map(_line, _rows_under(header, part)))
            if further:
                ending = _line(["", *(as_text(texts.get(name, "")) for name in further)])
                body = body.replace(LINE_END, ending)
            file.write(body)


def _line(cells: Iterable[Any]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue().encode("utf-8", "backslashreplace")


def _header(path: Path) -> tuple[str, ...]:
    with path.open(newline="", encoding=ENCODING) as file:
        return tuple(next(csv.reader(file), ()))


def _rows_under(header: Sequence[str], path: Path) -> Iterator[list[str]]:
    with path.open(newline="", encoding=ENCODING) as file:
        for cells in csv.DictReader(file):
            yield [cells.get(name, "") for name in header]
