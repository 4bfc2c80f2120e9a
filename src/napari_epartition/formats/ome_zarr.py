"""Read OME-Zarr images, of versions 0.1 to 0.6."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from ..images.image import AXES, Image
from ..runtime.words import natural
from .arranging import arranged
from .statement import Statement

NEWEST = (0, 6)
LETTERS = {"time": "T", "channel": "C"}
BESIDE_A_SLIDE = ("label image", "macro image", "thumbnail image")


def _metadata(group: Any) -> dict[str, Any]:
    attributes = dict(group.attrs)
    return attributes.get("ome", attributes)


def read_series(path: Path, lazy_above: int) -> dict[str, Image]:
    """Every image in a store, such as the fields of a plate. Its pixels always stay there."""
    root = zarr.open(path, mode="r")
    if isinstance(root, zarr.Array):
        return {"": Image(root)}
    found: dict[str, Image] = {}
    for group in _groups(root):
        name = group.path.replace("/", "_")
        if found and _metadata(group)["multiscales"][0].get("name") in BESIDE_A_SLIDE:
            continue
        parts = _images(group)
        for place, part in enumerate(parts):
            found[f"{name}_{place}".lstrip("_") if len(parts) > 1 else name] = part
    return found


def _groups(group: Any) -> Iterator[Any]:
    if "multiscales" in _metadata(group):
        yield group
    else:
        for _, child in sorted(group.groups(), key=lambda named: natural(named[0])):
            yield from _groups(child)


def levels(path: Path) -> list[Any]:
    """The arrays of a store's own image, finest first."""
    return _levels(zarr.open_group(path, mode="r"))


def _levels(group: Any) -> list[Any]:
    return [group[level["path"]] for level in _metadata(group)["multiscales"][0]["datasets"]]


def _images(group: Any) -> list[Image]:
    metadata = _metadata(group)
    about = metadata["multiscales"][0]
    version = str(metadata.get("version") or about.get("version") or "0")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) > NEWEST:
        raise ValueError(f"it is OME-Zarr {version}, which is newer than this version reads")
    data, *coarser = _levels(group)
    axes = _axes(about, data.ndim)
    letters = _letters(axes)
    stated = _statement(about, axes, letters)
    channels = metadata.get("omero", {}).get("channels", ())
    names = tuple(str(channel.get("label", number)) for number, channel in enumerate(channels))
    image = Image(data, channel_names=names or None, is_labels="image-label" in metadata)
    image = replace(image, levels=tuple(coarser))
    if set(letters) <= set(AXES):
        return [stated.applied(replace(image, axes="".join(letters)))]
    return list(map(stated.applied, arranged(image, letters)))


def _axes(about: dict[str, Any], ndim: int) -> list[dict[str, Any]]:
    if "coordinateSystems" in about:  # from 0.6 on
        output = about["datasets"][0]["coordinateTransformations"][0]["output"]
        name = output["name"] if isinstance(output, dict) else output
        return next(one["axes"] for one in about["coordinateSystems"] if one["name"] == name)
    axes = about.get("axes", "tczyx"[-ndim:])
    return [axis if isinstance(axis, dict) else {"name": axis} for axis in axes]


def _letters(axes: list[dict[str, Any]]) -> list[str]:
    """Axes of space with other names than ours are z, y and x in this order, as the format asks."""
    letters = [LETTERS.get(axis.get("type", ""), axis["name"].upper()) for axis in axes]
    spatial = [place for place, axis in enumerate(axes) if axis.get("type") == "space"]
    if not {"Y", "X"} <= set(letters):
        are_ours = any(letters[place] in ("Z", "Y", "X") for place in spatial)
        if are_ours or len(spatial) not in (2, 3):
            names = ", ".join(axis["name"] for axis in axes)
            raise ValueError(f"it does not say which of its axes {names} are y and x")
        for place, letter in zip(spatial, "ZYX"[-len(spatial) :], strict=True):
            letters[place] = letter
    if len(set(letters)) < len(letters):
        raise ValueError("two of its axes are of one kind")
    return letters


def _statement(about: dict[str, Any], axes: list[dict[str, Any]], letters: list[str]) -> Statement:
    steps = list(about["datasets"][0].get("coordinateTransformations", ()))
    if "coordinateSystems" not in about:  # there, these lead on to other systems
        steps += about.get("coordinateTransformations", ())
    scale = np.ones(len(axes))
    origin = np.zeros(len(axes))
    for step in _flattened(steps):
        if step["type"] == "scale":
            scale *= step["scale"]
            origin *= step["scale"]
        elif step["type"] == "translation":
            origin += step["translation"]
        elif step["type"] != "identity":
            raise ValueError(f"its pixels are placed by a transformation of type {step['type']}")
    stated = Statement()
    for letter, axis, length, start in zip(letters, axes, scale, origin, strict=True):
        stated.steps[letter] = (float(length), axis.get("unit"))
        stated.origin[letter] = (float(start), axis.get("unit"))
    _, x_unit = stated.steps["X"]
    if x_unit and stated.steps.get("Z") == (1, None):  # the format has no way to leave a scale out
        del stated.steps["Z"]
    return stated


def _flattened(steps: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for step in steps:
        if step["type"] == "sequence":
            yield from _flattened(step["transformations"])
        else:
            yield step
