"""A table that says what each well or file holds, as spreadsheets save it."""

import codecs
import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

WELL = re.compile(r"([A-Za-z]{1,2})[-_ ]?0*(\d{1,2})")
ROW = re.compile("[A-Za-z]{1,2}")
MOST_BYTES = 2**24
TITLE_ROWS = 20  # that may come before the header


class Well(NamedTuple):
    row: str
    column: int


def as_well(text: str) -> Well | None:
    match = WELL.fullmatch(text.strip())
    return Well(match[1].upper(), int(match[2])) if match else None


def comparable(text: str) -> str:
    """The same for a1 and A01, and for 7 and 007."""
    if well := as_well(text):
        return f"{well.row}{well.column}"
    text = text.strip().casefold()
    return str(int(text)) if text.isdecimal() else text


class Layout(BaseModel):
    keys: list[str] = []  # the fields by which a row is found
    columns: list[str] = []
    rows: dict[str, list[str]] = {}

    def values_for(self, fields: Mapping[str, str]) -> dict[str, str] | None:
        row = self.rows.get(_key([fields.get(name, "") for name in self.keys]))
        return None if row is None else dict(zip(self.columns, row, strict=True))


def _key(values: Sequence[str]) -> str:
    return "\t".join(map(comparable, values))


def read_layout(path: Path, fields: Sequence[str]) -> Layout:
    """A list with a column for some of the ``fields``; or a map of the plate, if one is a well."""
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path.name} is too large for a layout")
    text = _text(path)
    for delimiter in "\t;,":
        lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        try:
            rows = [[cell.strip() for cell in row] for row in lines if any(map(str.strip, row))]
        except csv.Error as error:
            raise ValueError(f"Cannot read the layout {path.name}: {error}") from error
        for place, header in enumerate(rows[:TITLE_ROWS]):
            body = rows[place + 1 :]
            if "well" in fields and _is_plate_map(header, body):
                return _layout(path, *_as_list(path, rows[place:]), fields, delimiter)
            if len(header) > 1 and set(map(str.casefold, header)) & set(map(str.casefold, fields)):
                return _layout(path, header, body, fields, delimiter)
    raise ValueError(
        f"The layout {path.name} needs a header with a column named {' or '.join(fields)}, and "
        "another such as condition"
    )


def _text(path: Path) -> str:
    content = path.read_bytes()
    if content.startswith(b"PK"):
        raise ValueError(f"{path.name} is a workbook: save it as CSV")
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path.name} is not UTF-8 text: save it as 'CSV UTF-8'") from error


def _is_plate_map(header: list[str], body: list[list[str]]) -> bool:
    numbers = [cell for cell in header[1:] if cell]
    is_header = bool(numbers) and all(map(str.isdecimal, numbers)) and not ROW.fullmatch(header[0])
    return is_header and bool(body) and bool(ROW.fullmatch(body[0][0]))


def _as_list(path: Path, rows: list[list[str]]) -> tuple[list[str], list[list[str]]]:
    """From maps of the plate, one below the other. Each has its name in its corner, or above it."""
    maps: dict[str, dict[str, str]] = {}
    title = ""
    for place, (first, *cells) in enumerate(rows):
        if _is_plate_map(rows[place], rows[place + 1 :]):
            name = first if first.casefold() not in ("", "well", "row") else title or "condition"
            if name in maps:
                raise ValueError(f"The layout {path.name} has two maps with the name {name!r}")
            numbers = cells
            wells = maps[name] = {}
        elif ROW.fullmatch(first):
            pairs = zip(numbers, cells, strict=False)
            wells |= {first + number: value for number, value in pairs if value}
        elif any(cells):
            raise ValueError(f"In the layout {path.name}, {first!r} is no row of a plate")
        else:
            title = first
    every_well = dict.fromkeys(well for wells in maps.values() for well in wells)
    body = [[well, *(wells.get(well, "") for wells in maps.values())] for well in every_well]
    return ["well", *maps], body


def _layout(
    path: Path, header: list[str], body: list[list[str]], fields: Sequence[str], delimiter: str
) -> Layout:
    named = [name for name in header if name]
    if len(set(map(str.casefold, named))) < len(named):
        raise ValueError(f"The layout {path.name} has two columns with one name")
    field_of = {field.casefold(): field for field in fields}
    keys = [name for name in named if name.casefold() in field_of]
    columns = [name for name in named if name not in keys]
    layout = Layout(keys=[field_of[name.casefold()] for name in keys], columns=columns)
    for row in body:
        unnamed = [cell for name, cell in zip(header, row, strict=False) if not name][-1:]
        is_split_number = delimiter == "," and not header[-1] and "".join(unnamed).isdecimal()
        if any(row[len(header) :]) or is_split_number:
            raise ValueError(
                f"In the layout {path.name}, the row {row[0]!r} has more cells than the header. "
                "A decimal comma needs quotes, or semicolons between the cells"
            )
        cells = dict.fromkeys(named, "") | dict(zip(header, row, strict=False))
        values = [cells[name] for name in columns]
        if layout.rows.setdefault(_key([cells[name] for name in keys]), values) != values:
            which = " ".join(cells[name] for name in keys)
            raise ValueError(f"The layout {path.name} has two different rows for {which!r}")
    _use_decimal_points(layout, path, delimiter)
    return layout


def _use_decimal_points(layout: Layout, path: Path, delimiter: str) -> None:
    """In the columns that hold nothing but numbers."""
    for place in range(len(layout.columns)):
        cells = [row[place] for row in layout.rows.values()]
        if all(re.fullmatch(r"(-?\d+(,\d+)?([eE][-+]?\d+)?)?", cell) for cell in cells):
            with_comma = [cell for cell in cells if "," in cell]
            may_be_thousands = all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", one) for one in with_comma)
            if with_comma and may_be_thousands and delimiter != ";":
                raise ValueError(
                    f"In the layout {path.name}, the comma of {with_comma[0]} may mark decimals or "
                    "thousands: write it with a point, or with neither"
                )
            for row in layout.rows.values():
                row[place] = row[place].replace(",", ".")
