"""Which files a run takes, and the name that each one's outputs get."""

from __future__ import annotations

import glob
import hashlib
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ..images.read import is_image
from .ledger import is_output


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
        found += [
            p for p in listed if is_image(p) and not p.name.startswith(".") and not is_output(p)
        ]
    return list({path.resolve(): Path(os.path.abspath(path)) for path in found}.values())  # noqa: PTH100


def folded(name: str) -> str:
    """Some file systems take names to be the same if this is."""
    return unicodedata.normalize("NFC", name).casefold()


def tagged(name: str, path: Path) -> str:
    return f"{name}_{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}"


def output_names(paths: list[Path], taken: dict[Path, str]) -> list[str]:
    """The file's stem; where two would share it, with the folder, the suffix or a hash added.

    ``taken`` has the names that earlier runs into the same folder gave, which stay.
    """

    def candidates(path: Path) -> list[str]:
        stem = path.stem.removesuffix(".ome")
        return [stem, f"{path.parent.name}_{stem}", f"{stem}_{path.suffix[1:]}", tagged(stem, path)]

    options = {path: candidates(path) for path in paths if path not in taken}
    uses = Counter(
        folded(name)
        for name in (*taken.values(), *(n for names in options.values() for n in names))
    )
    return [
        taken.get(path) or next(n for n in options[path] if uses[folded(n)] == 1) for path in paths
    ]
