"""Outputs that appear whole or not at all."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def whole_file(path: Path, *, overwrite: bool = True) -> Iterator[Path]:
    """Gives a hidden name to write to, and moves that into place if nothing goes wrong."""
    if not overwrite:
        refuse_existing(path)
    part = path.with_name(f".{uuid.uuid4().hex}.part{path.suffix}")
    try:
        yield part
        part.replace(path)
    finally:
        remove(part)


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise FileExistsError(f"{path} exists already: choose another name, or remove it")


def remove(path: Path) -> None:
    """A file or a store, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Like `whole_file`. One that is there is removed only once the new one has its name."""
    part = path.with_name(f".{uuid.uuid4().hex}.part{path.suffix}")
    earlier = path.with_name(f"{path.stem}.before{path.suffix}")
    try:
        yield part
        if not path.exists():
            part.rename(path)
            return
        refuse_existing(earlier)
        path.rename(earlier)
        part.rename(path)
        remove(earlier)
    finally:
        remove(part)
