"""A row for each image and for each condition, and which images stand out."""

import math
import re
from collections.abc import Sequence

import numpy as np

from ..runtime.words import significant
from .entries import Entry
from .records import Row, Run

OUTLIER = 3.5  # robust standard deviations from the median, after Iglewicz and Hoaglin
NO_CONDITION = re.compile(r"(.*[ _])?(rep|replicate|repeat|site|field|note|comment|remark)s?", re.I)
FEWEST_TO_COMPARE = 5
LEAST_SPREAD = 0.05  # of the median: among near twins, a small difference is no outlier


def values_of(entry: Entry) -> dict[str, float]:
    """The count for each frame, and the mean of each column over the image's cells."""
    means = {name: mean for name, (_, mean) in (entry.record.means or {}).items()}
    return {"count": entry.count / len(entry.record.rows)} | means


def condition_columns(entries: Sequence[Entry], run: Run) -> list[str]:
    """The layout's; or without one, the well, or else the fields of the pattern."""
    fields = list(dict.fromkeys(name for entry in entries for name in entry.record.fields))
    named = [name for name in (*run.layout.columns, *fields) if name.casefold() == "condition"]
    conditions = [name for name in run.layout.columns if not NO_CONDITION.fullmatch(name)]
    return conditions or named or (["well"] if "well" in fields else fields)


def by_condition(entries: Sequence[Entry], run: Run) -> dict[tuple[str, ...], list[Entry]]:
    columns = condition_columns(entries, run)
    groups: dict[tuple[str, ...], list[Entry]] = {}
    for entry in entries:
        groups.setdefault(tuple(entry.columns.get(name, "") for name in columns), []).append(entry)
    return groups


def outliers(entries: Sequence[Entry], run: Run) -> set[str]:
    """The names of the images whose count is far from those of their condition."""
    groups = by_condition(entries, run) if run.layout.columns else {(): list(entries)}
    found: set[str] = set()
    for group in groups.values():
        if len(group) >= FEWEST_TO_COMPARE:
            counts = np.array([entry.count / len(entry.record.rows) for entry in group])
            middle = np.median(counts)
            spread = max(1.4826 * np.median(np.abs(counts - middle)), LEAST_SPREAD * middle, 1)
            is_far = np.abs(counts - middle) > OUTLIER * spread
            found.update(entry.record.name for entry, far in zip(group, is_far, strict=True) if far)
    return found


def summary_rows(entries: Sequence[Entry], run: Run) -> list[Row]:
    """A condition has the mean of its images' values, and their standard deviation."""
    far = outliers(entries, run)
    rows: list[Row] = []
    for entry in entries:
        row: Row = {"level": "image", "image": entry.record.image, **entry.columns, "images": 1}
        row |= {"regions": entry.count, "outlier": entry.record.name in far}
        rows.append(row | {name: _rounded(value) for name, value in values_of(entry).items()})
    columns = condition_columns(entries, run)
    for condition, group in by_condition(entries, run).items():
        row = {"level": "condition", **dict(zip(columns, condition, strict=True))}
        row |= {"images": len(group), "regions": sum(entry.count for entry in group)}
        rows.append(row | _over_images(group))
    return rows


def _over_images(group: Sequence[Entry]) -> Row:
    by_name: dict[str, list[float]] = {}
    for entry in group:
        for name, value in values_of(entry).items():
            by_name.setdefault(name, []).append(value)
    row = {}
    for name, values in by_name.items():
        mean = math.fsum(values) / len(values)
        row[name] = _rounded(mean)
        if len(values) > 1:
            scatter = math.fsum((value - mean) ** 2 for value in values)
            row[f"{name}_sd"] = _rounded(math.sqrt(scatter / (len(values) - 1)))
    return row


def _rounded(value: float) -> float:
    return significant(value, 8)
