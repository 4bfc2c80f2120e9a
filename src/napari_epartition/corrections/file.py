"""Corrections as a JSON file, tied to the image that they were made on."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from ..images import boxes
from ..images.frames import pixels_of
from ..images.image import Image
from ..runtime.files import whole_file
from .correction import DRAWN, Correction, Drawing, Run, Spot

FORMAT: Literal[2] = 2  # format 1 is the same, without drawings
SAMPLED_PLANES = 3  # of the frames, and of each of those
SAMPLED_ROWS = 64
PLANE_READ_AT_ONCE = 2**26  # pixels


class _Entry(BaseModel):
    model_config = ConfigDict(strict=True)

    kind: str
    frame: int
    groups: tuple[tuple[Spot, ...], ...]
    runs: tuple[Run, ...] = ()
    label: int = 0
    spared: tuple[Spot, ...] = ()

    @classmethod
    def of(cls, correction: Correction) -> _Entry:
        fields = dict(vars(correction))
        return cls(frame=fields.pop("time"), **fields)

    def correction(self) -> Correction:
        if self.kind in DRAWN:
            return Drawing(self.kind, self.frame, self.groups, self.runs, self.label, self.spared)
        return Correction(self.kind, self.frame, self.groups)


class _File(BaseModel):
    format: Literal[1, 2]
    image: str  # its fingerprint
    corrections: list[_Entry]


def fingerprint(image: Image) -> str:
    """Of the size, and of some rows of some planes. The type, the order of the axes and of the
    channels, and the file format play no part.
    """
    times, depth, height, width = (image.sizes[axis] for axis in "TZYX")
    digest = hashlib.sha256(f"{times} {depth} {height} {width}".encode())
    for time in boxes.spread(times, SAMPLED_PLANES):
        for z in boxes.spread(depth, SAMPLED_PLANES):
            rows = _sampled_rows(image, time, z).astype("<f8")
            digest.update(np.sort(np.nan_to_num(rows), 0).tobytes())
    return digest.hexdigest()[:32]


def _sampled_rows(image: Image, time: int, z: int) -> np.ndarray:
    """As (channel, row, x)."""
    height = image.sizes["Y"]
    width = image.sizes["X"]
    wanted = np.array(boxes.spread(height, SAMPLED_ROWS))
    bands = wanted // max(PLANE_READ_AT_ONCE // (width * image.sizes["C"]), 1)
    parts = []
    for band in np.unique(bands):
        rows = wanted[bands == band]
        box = (slice(z, z + 1), slice(int(rows[0]), int(rows[-1]) + 1), slice(0, width))
        parts.append(pixels_of(image, time, box)[:, 0, rows - rows[0]])
    return np.concatenate(parts, 1)


def to_json(corrections: Sequence[Correction], made_on: str) -> str:
    entries = list(map(_Entry.of, corrections))
    stored = _File(format=FORMAT, image=made_on, corrections=entries)
    return stored.model_dump_json(exclude_defaults=True)


def save_corrections(
    path: Path, corrections: Sequence[Correction], image: Image, *, overwrite: bool
) -> None:
    with whole_file(path, overwrite=overwrite) as part:
        part.write_text(to_json(corrections, fingerprint(image)), "utf-8")


def read_corrections(path: str | os.PathLike[str]) -> tuple[str, list[Correction]]:
    """The fingerprint of their image, and the corrections."""
    try:
        stored = _File.model_validate_json(Path(path).read_text("utf-8-sig"))
        return stored.image, [entry.correction() for entry in stored.corrections]
    except ValidationError as error:
        fault = error.errors()[0]
        where = " ".join(map(str, fault["loc"]))
        raise ValueError(f"{path} is not a file of corrections: {where}: {fault['msg']}") from None
    except ValueError as error:
        raise ValueError(f"{path} is not a file of corrections: {error}") from error


def load_corrections(path: str | os.PathLike[str], image: Image) -> list[Correction]:
    """The corrections in a file, or an error if they were made on another image."""
    made_on, corrections = read_corrections(path)
    if made_on != fingerprint(image):
        raise ValueError(
            f"The corrections in {path} were made on another image, or with other axes"
        )
    return corrections
