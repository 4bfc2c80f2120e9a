"""CZI. The tiles of a scene are placed where the file says, and each scene is an image."""

import itertools
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

import numpy as np

from ..images import boxes
from ..images.image import Image
from ..runtime.arrays import Array, Box
from ..runtime.words import significant
from .arranging import arranged, numbered
from .on_disk import OnDisk
from .statement import Statement
from .zeiss_pixels import Czi, Scene


def read_series(path: Path, lazy_above: int) -> dict[str, Image]:
    with Czi.open(path) as file:
        about = fromstring(file.metadata())
        scenes = file.scenes()
    stored = [
        OnDisk.of(path, partial(_read, path, scene), scene.sizes, scene.dtype) for scene in scenes
    ]
    is_lazy = sum(one.nbytes for one in stored) > lazy_above
    images: list[Image] = []
    for scene, on_disk in zip(scenes, stored, strict=True):
        stated = _statement(about, scene)
        image = Image(on_disk if is_lazy else on_disk[...], channel_names=stated.channel_names)
        images += map(stated.applied, arranged(image, list(scene.sizes)))
    return numbered(images)


def _read(path: Path, scene: Scene, box: Box) -> Array:
    *across, rows, columns, colours = box
    *_, height, width, _ = shape = boxes.shape_of(box)
    area = (scene.left + columns.start, scene.top + rows.start, width, height)
    pixels = np.empty(shape, scene.dtype)
    places = itertools.product(*(range(part.start, part.stop) for part in across))
    with Czi.open(path) as file:
        for target, place in zip(pixels.reshape(-1, *shape[-3:]), places, strict=True):
            plane = file.read(scene, dict(zip(scene.sizes, place, strict=False)), area)
            # A grey channel beside coloured ones is grey in all three colours.
            target[...] = np.broadcast_to(plane, (height, width, scene.sizes["S"]))[..., colours]
    return pixels


def _statement(about: Element, scene: Scene) -> Statement:
    stated = Statement()
    for distance in about.iterfind("Metadata/Scaling/Items/Distance"):
        metres = float(distance.findtext("Value") or 0)
        stated.steps[distance.attrib["Id"]] = (significant(metres * 1e6, 12), "µm")
    for axis, start in (("Y", scene.top), ("X", scene.left)):
        step, unit = stated.steps.get(axis, (None, None))
        stated.origin[axis] = (start * step, unit) if step else (start, None)
    dimensions = "Metadata/Information/Image/Dimensions"
    if interval := about.findtext(f"{dimensions}/T/Positions/Interval/Increment"):
        stated.steps["T"] = (float(interval), "s")
    names = tuple(one.get("Name", "") for one in about.iterfind(f"{dimensions}/Channels/Channel"))
    if all(names) and len(names) == scene.sizes.get("C", 1):
        stated.channel_names = names
    return stated
