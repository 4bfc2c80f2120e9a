"""Write labels as a TIFF that Fiji and napari open."""

from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from ..images import units
from ..images.frames import standard
from ..images.image import Image
from ..runtime.arrays import Array

SOFTWARE = "napari-epartition labels"


def write_labels(path: Path, labels: Array, image: Image) -> None:
    """As an ImageJ hyperstack; as OME-TIFF where there are more ids than its 16 bits hold."""
    axes = image.standard_axes
    data = standard(labels, image.label_axes).reshape([image.sizes[axis] for axis in axes])
    steps = dict(zip("ZYX", image.voxel, strict=True)) if image.spacing else {}
    if image.lacks_z_step or "Z" not in axes:
        steps.pop("Z", None)
    if labels.max() < 2**16:
        data = data.astype(np.uint16)
        options = _imagej_options(steps, image)
    else:
        data = data.astype(np.uint32)
        options = _ome_options(steps, image) | {"bigtiff": data.size >= 2**30}
    options["metadata"]["axes"] = axes
    tifffile.imwrite(
        path,
        data,
        compression="zlib",
        compressionargs={"level": 1},
        photometric="minisblack",
        software=SOFTWARE,
        **options,
    )
    if steps and image.unit and "imagej" in options:
        _name_unit(path, image.unit)


def _name_unit(path: Path, unit: str) -> None:
    """As ImageJ escapes it. Only some versions of tifffile do, and those escape escapes too."""
    letters = unit.replace("µ", "u")
    escaped = "".join(one if " " <= one <= "~" else f"\\u{ord(one):04X}" for one in letters)
    description = str(tifffile.tiffcomment(path))
    tifffile.tiffcomment(path, description.replace("\nunit=unit", f"\nunit={escaped}"))


def _imagej_options(steps: dict[str, float], image: Image) -> dict[str, Any]:
    metadata: dict[str, Any] = {}
    if image.interval:
        metadata["finterval"] = image.interval
    for axis, offset in zip("zyx", image.offset, strict=True):
        if offset:  # ImageJ gives the pixel at which 0 lies
            metadata[f"{axis}origin"] = -offset
    if not steps:
        return {"imagej": True, "metadata": metadata}
    metadata["unit"] = "unit"  # until `_name_unit`
    if "Z" in steps:
        metadata["spacing"] = steps["Z"]
    return {"imagej": True, "metadata": metadata, "resolution": (1 / steps["X"], 1 / steps["Y"])}


def _ome_options(steps: dict[str, float], image: Image) -> dict[str, Any]:
    metadata: dict[str, Any] = {}
    if image.interval:
        metadata |= {"TimeIncrement": image.interval, "TimeIncrementUnit": "s"}
    if known := units.find(image.unit):
        planes: list[dict[str, Any]] = [{} for _ in range(image.sizes["T"] * image.sizes["Z"])]
        for axis, step in steps.items():
            metadata[f"PhysicalSize{axis}"] = step
            metadata[f"PhysicalSize{axis}Unit"] = known.symbol
            start = image.origin["ZYX".index(axis)]
            for number, plane in enumerate(planes):
                depth = number % image.sizes["Z"] * step if axis == "Z" else 0
                plane[f"Position{axis}"] = start + depth
                plane[f"Position{axis}Unit"] = known.symbol
        if any(image.offset):
            metadata["Plane"] = planes
    return {"ome": True, "metadata": metadata}
