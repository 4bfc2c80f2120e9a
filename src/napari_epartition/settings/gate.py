"""A threshold on a column of the table, which marks the positive cells."""

from __future__ import annotations

import difflib
import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

COLUMN = "positive"


class Gate(NamedTuple):
    column: str
    is_above: bool  # the positive cells are
    level: float

    @classmethod
    def parse(cls, text: str) -> Gate:
        match = re.fullmatch(r"\s*(.*\S)\s*([<>])\s*(-?[\d.,]+(?:e[-+]?\d+)?)\s*", text)
        if match is None:
            raise ValueError(text)
        column, sign, level = match.groups()
        return cls(column, sign == ">", float(level.replace(",", ".")))

    def __str__(self) -> str:
        return f"{self.column} {'>' if self.is_above else '<'} {self.level:.12g}"

    def positives(self, table: pd.DataFrame) -> pd.Series:
        """A cell without a value is not positive."""
        if self.column not in table:
            similar = difflib.get_close_matches(self.column, list(table), 1)
            hint = f"; did you mean {similar[0]!r}?" if similar else ""
            raise ValueError(
                f"positive names {self.column!r}, which is no column of the table{hint}"
            )
        values = table[self.column]
        return values > self.level if self.is_above else values < self.level
