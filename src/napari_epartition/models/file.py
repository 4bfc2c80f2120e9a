"""The model file: a zip of plain arrays and one JSON text. It holds no code and no pickle."""

import json
import zipfile
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from ..runtime.arrays import Array
from ..runtime.errors import reading
from ..runtime.files import whole_file
from .weights import Tensors

FORMAT = 1
SUFFIX = ".epmodel"
ABOUT = "about.json"
MOST_BYTES = 2**26  # unpacked: over ten times what a model takes

Positive = Annotated[float, Field(gt=0, lt=1e9)]
Share = Annotated[float, Field(ge=0, le=1)]


class Taught(BaseModel, frozen=True):
    """What a model knows from a user's labels, besides its weights."""

    content: Literal["objects", "cells", "tissue"]
    size: Positive  # the typical diameter in a plane, in pixels
    micrometres: Positive | None  # the side of a pixel, if it was known
    # What the automatic choice of size must be multiplied by; None if it failed on those images.
    size_factor: Positive | None
    cells: int
    is_retrained: bool  # else it has the weights that it started from
    is_automatic: bool  # its content and size gained nothing either, so each image keeps its own
    unseen_cells: int  # which were kept from the training, to check it
    score_before: Share
    score_after: Share


class About(BaseModel):
    format: int = FORMAT
    taught: Taught | None = None


def write(path: Path, about: About, arrays: Tensors, *, overwrite: bool) -> None:
    """The same model gives the same bytes: a bare ``ZipInfo`` has a fixed date."""
    with whole_file(path, overwrite=overwrite) as part, zipfile.ZipFile(part, "w") as archive:
        archive.writestr(zipfile.ZipInfo(ABOUT), about.model_dump_json(indent=1))
        for name, array in sorted(arrays.items()):
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(path: Path) -> tuple[About, dict[str, Array]]:
    if not path.exists():
        raise FileNotFoundError(f"The model {path} does not exist")
    with reading(path):
        if not zipfile.is_zipfile(path):
            raise ValueError("it is no model of napari-epartition, or it was cut short")
        with zipfile.ZipFile(path) as archive:
            about = _about(archive)
            arrays = {}
            for name in set(archive.namelist()) - {ABOUT}:
                with archive.open(name) as member:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                arrays[name.removesuffix(".npy")] = array
    return about, arrays


def _about(archive: zipfile.ZipFile) -> About:
    unpacked = sum(member.file_size for member in archive.infolist())
    if ABOUT not in archive.namelist() or unpacked > MOST_BYTES:
        raise ValueError("it is no model of napari-epartition")
    text = archive.read(ABOUT)
    version = json.loads(text).get("format")
    if version != FORMAT:
        raise ValueError(f"it has format {version!r}, and this version reads format {FORMAT}")
    try:
        return About.model_validate_json(text)
    except ValidationError as error:
        raise ValueError(f"its {error.errors()[0]['loc'][-1]} is damaged") from None
