"""Numbers in sentences and in names."""

import re


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def significant(value: float, digits: int) -> float:
    """Rounded to this many digits."""
    return float(f"{value:.{digits}g}")


def natural(text: str) -> tuple[list[str | int], str]:
    """A key that sorts 2 before 10."""
    parts = re.split(r"(\d+)", text.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], text
