"""Which files a run takes, and the name that each one's outputs get."""

from __future__ import annotations

import glob
import hashlib
import itertools
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ..images.read import is_image
from ..images.tiff import first_of_set
from .ledger import SUFFIXES, Ledger, is_output


def find_inputs(patterns: Iterable[str | Path]) -> list[Path]:
    """Files as named, and the images in folders and patterns. Subfolders need a ``**`` pattern."""
    found: list[Path] = []
    for pattern in patterns:
        path = Path(pattern).expanduser()
        if path.is_dir() and not is_image(path):
            listed = sorted(path.iterdir())
        elif path.exists() or not glob.has_magic(str(path)):
            found += [] if is_output(path) else [path]
            continue
        else:
            listed = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        if not listed:
            raise ValueError(f"No images were found in {pattern}")
        found += [
            p for p in listed if is_image(p) and not p.name.startswith(".") and not is_output(p)
        ]
    # One path for each file, and one file for each set of OME-TIFFs that hold one image together.
    unique: dict[Path, Path] = {}
    for path in found:
        key = first_of_set(path) if ".ome.tif" in path.name.lower() else path
        unique.setdefault(key.resolve(), Path(os.path.abspath(path)))  # noqa: PTH100
    return list(unique.values())


def folded(name: str) -> str:
    """Some file systems take names to be the same if this is."""
    return unicodedata.normalize("NFC", name).casefold()


def tagged(name: str, path: Path) -> str:
    return f"{name}_{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}"


def output_names(paths: list[Path], taken: dict[Path, str], ledger: Ledger) -> list[str]:
    """The file's stem; where two would share it, with the folder, the suffix or a hash added.

    ``taken`` has the names that earlier runs into the same folder gave, which stay.
    """

    def candidates(path: Path) -> list[str]:
        stem = path.stem.removesuffix(".ome")
        return [stem, f"{path.parent.name}_{stem}", f"{stem}_{path.suffix[1:]}", tagged(stem, path)]

    options = {path: candidates(path) for path in paths if path not in taken}
    uses = Counter(map(folded, itertools.chain(taken.values(), *options.values())))
    for path in paths:  # no output may have the name of an input
        if path.parent.resolve() == ledger.out.resolve():
            suffixes = filter(path.name.endswith, SUFFIXES)
            uses.update(folded(path.name.removesuffix(suffix)) for suffix in suffixes)

    def first_unique(path: Path) -> str:
        return next(name for name in options[path] if uses[folded(name)] == 1)

    return [taken.get(path) or first_unique(path) for path in paths]
