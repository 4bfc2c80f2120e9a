"""Corrections as a JSON file, tied to the image that they were made on."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..images import boxes
from ..images.frames import fetch
from ..images.image import Image
from ..runtime.files import whole_file
from .correction import Correction

FORMAT = 1


def fingerprint(image: Image) -> str:
    """Of the size, and of some rows of some planes. The type, the order of the axes and of the
    channels, and the file format play no part.
    """
    times, depth, height, width = (image.sizes[axis] for axis in "TZYX")
    digest = hashlib.sha256(f"{times} {depth} {height} {width}".encode())
    for time in boxes.spread(times, 3):
        for z in boxes.spread(depth, 3):
            plane = fetch(
                image.data,
                image.axes or "",
                time,
                (slice(z, z + 1), slice(0, height), slice(0, width)),
            )
            rows = plane[:, 0, boxes.spread(height, 64)].astype("<f8")
            digest.update(np.sort(np.nan_to_num(rows), 0).tobytes())
    return digest.hexdigest()[:32]


def save_corrections(
    path: Path, corrections: Sequence[Correction], image: Image, *, overwrite: bool
) -> None:
    listed = [{"kind": c.kind, "frame": c.time, "groups": c.groups} for c in corrections]
    with whole_file(path, overwrite=overwrite) as part:
        part.write_text(
            json.dumps({"format": FORMAT, "image": fingerprint(image), "corrections": listed}),
            "utf-8",
        )


def read_corrections(path: str | os.PathLike[str]) -> tuple[str, list[Correction]]:
    """The fingerprint of their image, and the corrections."""

    def whole(number: Any) -> int:
        if type(number) is not int:
            raise ValueError(f"{number!r} is not a whole number")
        return number

    try:
        stored = json.loads(Path(path).read_bytes())
        if stored["format"] != FORMAT:
            raise ValueError(
                f"it has format {stored['format']!r}, and this version reads format {FORMAT}"
            )
        return str(stored["image"]), [
            Correction(
                c["kind"],
                whole(c["frame"]),
                tuple(tuple(tuple(map(whole, s)) for s in g) for g in c["groups"]),
            )
            for c in stored["corrections"]
        ]
    except KeyError as error:
        raise ValueError(f"{path} is not a file of corrections: it lacks {error}") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is not a file of corrections: {error}") from error


def load_corrections(path: str | os.PathLike[str], image: Image) -> list[Correction]:
    """The corrections in a file, or an error if they were made on another image."""
    made_on, corrections = read_corrections(path)
    if made_on != fingerprint(image):
        raise ValueError(
            f"The corrections in {path} were made on another image, or with other axes"
        )
    return corrections
