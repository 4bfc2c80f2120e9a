"""The errors whose text is meant for users. Any other is a fault of the program."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

BAD_INPUT = (ValueError, OSError, MemoryError, ImportError)


class Unreadable(ValueError):
    pass


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Each library has its own ways to fail on a damaged file. Users get one, with its name."""
    try:
        yield
    except ImportError, MemoryError, Unreadable:
        raise
    except Exception as error:
        cause = str(error) or type(error).__name__
        raise Unreadable(f"Cannot read {path.name}: {cause}") from error
