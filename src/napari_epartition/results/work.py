"""Saved work: one OME-Zarr store of the labels, with all that is needed to go on."""

import json
import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from pydantic import BaseModel

from ..corrections.file import fingerprint, read_corrections, to_json
from ..engine.run import EDGE_CELLS, LABELS, NUCLEUS_MASK
from ..formats import ome_zarr
from ..formats.read import read_all
from ..images import boxes
from ..images.image import Image
from ..planning.guides import Guide, Guides
from ..planning.limits import is_large
from ..planning.request import Request
from ..runtime.errors import BAD_INPUT, reading
from ..runtime.files import refuse_existing, whole_folder
from ..runtime.monitor import report
from ..settings.options import Settings
from .restoring import Kept, restored
from .segmentation import Segmentation
from .writing import write_store

FORMAT = 1
WORK = "work"  # the folder in the store for what only we read
ABOUT = "about.json"
OF_THE_IMAGE = ("spacing", "unit", "channel_names", "name", "offset", "interval")
GUIDES = ("mask", "seeds", "superpixels", "labels")


class Pixels(BaseModel):
    """Where an image's pixels are, and what is known of them."""

    file: str | None  # from the store; None if the store holds them
    series: str = ""
    fingerprint: str
    axes: str
    spacing: tuple[float, ...] | None
    unit: str | None
    channel_names: tuple[str, ...] | None
    name: str | None
    offset: tuple[float, float, float] = (0, 0, 0)
    interval: float | None = None


class About(BaseModel):
    format: int = FORMAT
    image: Pixels
    measured: Pixels | None = None  # if a boundary map was segmented in its place
    layers: list[str]
    guides: list[str]
    dropped: dict[int, str]
    highest_ids: list[int]


def is_work(path: Path) -> bool:
    return (path / WORK / ABOUT).exists()


def save(labelled: Segmentation, path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() != ".zarr":
        raise ValueError(
            f"Work is saved as an OME-Zarr store, which ends in .zarr, unlike {path.name}"
        )
    if not (overwrite and is_work(path)):
        refuse_existing(path)
    image = labelled.image
    with whole_folder(path) as part:
        write_store(part, image, labelled.labels.read)
        if labelled.nucleus_mask:
            write_store(part / "nuclei", image, labelled.read_nuclei)
        work = part / WORK
        zarr.open_group(work, mode="w", zarr_format=2)
        for name, layer in labelled.other_layers.items():
            write_store(work / name, image, layer.read)
        guides = {name: getattr(labelled.frames[0].plan.guides, name) for name in GUIDES}
        guides = {name: guide for name, guide in guides.items() if guide}
        for name, guide in guides.items():
            write_store(
                work / f"given-{name}", image, guide.is_set if name == "mask" else guide.ids
            )

        pixels = _keep_pixels(image, path, work / "image")
        is_on_map = labelled.measured.data is not image.data
        about = About(
            image=pixels,
            measured=_keep_pixels(labelled.measured, path, work / "measured")
            if is_on_map
            else None,
            layers=list(labelled.layers),
            guides=list(guides),
            dropped=dict(labelled.dropped),
            highest_ids=[highest_id(labelled, time) for time in range(len(labelled.frames))],
        )
        model = replace(labelled.plan.model, path=None)  # so that a learnt one is copied in
        replace(labelled.settings, axes=pixels.axes, model=model).save(work / "settings.toml")
        corrections = to_json(labelled.corrections, (about.measured or pixels).fingerprint)
        (work / "corrections.json").write_text(corrections, "utf-8")
        (work / ABOUT).write_text(about.model_dump_json(indent=1), "utf-8")


def highest_id(labelled: Segmentation, time: int) -> int:
    edited = labelled.labels.edits[time].extents if time in labelled.labels.edits else ()
    return max([labelled.reports[time].highest_id, *edited])


def _keep_pixels(image: Image, store: Path, copy: Path) -> Pixels:
    mark = fingerprint(image)
    about = {name: getattr(image, name) for name in OF_THE_IMAGE}
    if found := _in_its_file(image, mark, store):
        series, axes = found
        file = Path(os.path.relpath(image.path or "", store)).as_posix()
        return Pixels(file=file, series=series, fingerprint=mark, axes=axes, **about)
    _copy_pixels(image, copy)
    return Pixels(file=None, fingerprint=mark, axes=image.axis_letters, **about)


def _in_its_file(image: Image, mark: str, store: Path) -> tuple[str, str] | None:
    """The series and the axes under which the image's file has these very pixels, if it does."""
    if image.path is None or image.path.drive != store.absolute().drive:
        return None
    try:
        series = read_all(image.path)
    except BAD_INPUT:
        return None
    for key, stated in series.items():
        has_its_shape = tuple(stated.data.shape) == tuple(image.data.shape)
        found = replace(stated, axes=image.axes) if has_its_shape else stated
        if (found.sizes, found.label_axes) == (image.sizes, image.label_axes):
            is_in_memory = has_its_shape and isinstance(image.data, np.ndarray)
            if is_in_memory and isinstance(found.data, np.ndarray):
                if np.array_equal(found.data, image.data, equal_nan=image.data.dtype.kind == "f"):
                    return key, found.axis_letters
            elif fingerprint(found) == mark:
                return key, found.axis_letters
    return None


def _copy_pixels(image: Image, path: Path) -> None:
    shape = tuple(image.data.shape)
    side = 2048 if image.sizes["Z"] == 1 else 256
    chunks = [
        min(length, {"T": 1, "C": 4}.get(axis, side))
        for axis, length in zip(image.axis_letters, shape, strict=True)
    ]
    array = zarr.create_array(
        path, shape=shape, chunks=chunks, dtype=image.data.dtype, zarr_format=2
    )
    parts = boxes.grid(shape, chunks)
    for done, box in enumerate(parts):
        report("Saving the image", done, len(parts))
        array[box] = np.asarray(image.data[box])


def load(path: Path, image: Path | None = None) -> Segmentation:
    """``image`` is where the image's file is now, if it has moved."""
    about = _about(path)
    work = path / WORK
    segmented = _pixels(about.image, path, work / "image", None if about.measured else image)
    settings = Settings.load(work / "settings.toml")
    request = Request.of(segmented, replace(settings, overrule=("axes", "spacing")))
    own_settings = replace(
        request.settings, overrule=settings.overrule, from_image=settings.from_image
    )
    request = replace(request, settings=own_settings, notes=())

    def layer(store: Path) -> Guide:
        with reading(path):
            finest, *_ = ome_zarr.levels(store)
            return Guide(
                store.name.removeprefix("given-"), _loaded(finest), segmented.standard_axes
            )

    kept = Kept(
        layers={LABELS: layer(path), **{name: layer(work / name) for name in about.layers}},
        corrections=tuple(read_corrections(work / "corrections.json")[1]),
        dropped=about.dropped,
        highest_ids=about.highest_ids,
    )
    guides = Guides(**{name: layer(work / f"given-{name}") for name in about.guides})
    made = restored(request, guides, kept)
    if about.measured:
        return replace(made, measured=_pixels(about.measured, path, work / "measured", image))
    return made


def _about(path: Path) -> About:
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist")
    if not is_work(path):
        raise ValueError(f"{path.name} holds no saved work. For labels alone, see from_labels")
    with reading(path):
        text = (path / WORK / ABOUT).read_bytes()
        version = json.loads(text)["format"]
        if version != FORMAT:
            raise ValueError(f"it has format {version!r}, and this version reads format {FORMAT}")
        about = About.model_validate_json(text)
        if not {*about.guides} <= {*GUIDES} or not {*about.layers} <= {NUCLEUS_MASK, EDGE_CELLS}:
            raise ValueError("it names layers that do not exist")
        return about


def _loaded(array: Any) -> Any:
    return array if is_large(math.prod(array.shape)) else array[...]


class MissingImage(FileNotFoundError):
    pass


def _pixels(pixels: Pixels, store: Path, copy: Path, moved_to: Path | None) -> Image:
    about = pixels.model_dump(exclude={"file", "series", "fingerprint"})
    if pixels.file is None:
        with reading(store):
            image = Image(_loaded(zarr.open_array(copy, mode="r")), **about)
    else:
        path = moved_to or Path(os.path.normpath(store.absolute() / pixels.file))
        if not path.exists():
            raise MissingImage(
                f"The image of {store.name} is not at {path}: give its place as image="
            )
        series = read_all(path)
        image = replace(series.get(pixels.series) or next(iter(series.values())), **about)
    if len(image.data.shape) != len(pixels.axes) or fingerprint(image) != pixels.fingerprint:
        raise ValueError(
            f"{image.path or 'Its image'} is not the image that {store.name} was made on"
        )
    return image
