"""``measure`` and ``neighbours``: tables for any label image."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ..images.image import Image, as_array, check_axes
from ..runtime.arrays import Lazy
from .table import neighbour_table, region_table


def measure(
    labels: Any,
    image: Any = None,
    *,
    axes: str | None = None,
    spacing: Sequence[float] | None = None,
    unit: str | None = None,
    channel_names: Sequence[str] | None = None,
) -> pd.DataFrame:
    """One row for each label in each frame: position, size, shape, neighbours and intensity.

    Parameters
    ----------
    labels : array of int
        A numpy, dask or zarr array; 0 is background.
    image : array or Image, optional
        For the intensities: the labels' shape, with or without a channel axis.
    axes : str, optional
        The image's axes, from "TCZYX". Without them, three axes of labels are a volume.
    spacing : (y, x) or (z, y, x), optional
    unit : str, optional
        Of the spacing. Column names end in their unit.
    channel_names : sequence of str, optional

    Examples
    --------
    >>> import numpy as np
    >>> labels = np.pad(np.ones((20, 20), int), 5)
    >>> measure(labels, spacing=(0.5, 0.5), unit="µm")["area_um2"].tolist()
    [100.0]
    """
    labels, described = _described(labels, image, axes, spacing, unit)
    if channel_names is not None:
        if isinstance(channel_names, str):
            channel_names = [channel_names]
        names = tuple(map(str, channel_names))
        if not len(set(names)) == len(names) == described.sizes["C"]:
            raise ValueError(
                f"channel_names must be {described.sizes['C']} different names, not {names}"
            )
        described = replace(described, channel_names=names)
    return region_table(labels, described, with_intensity=image is not None)


def neighbours(
    labels: Any,
    boundary: Any = None,
    *,
    axes: str | None = None,
    spacing: Sequence[float] | None = None,
    unit: str | None = None,
) -> pd.DataFrame:
    """One row for each pair of labels that touch, with the length or area of their border.

    With a ``boundary`` map of the labels' shape, also its mean along each border. The other
    arguments are as for `measure`.

    Examples
    --------
    >>> neighbours([[1, 2], [1, 2]])["border_length_pixels"].tolist()
    [2.0]
    """
    labels, described = _described(labels, None, axes, spacing, unit)
    boundary = None if boundary is None else as_array(boundary)
    if boundary is not None and boundary.shape != labels.shape:
        raise ValueError(f"boundary has shape {boundary.shape}, but the labels have {labels.shape}")
    return neighbour_table(labels, described, boundary)


def _described(
    labels: Any, image: Any, axes: str | None, spacing: Any, unit: str | None
) -> tuple[Lazy, Image]:
    if isinstance(labels, Image):
        image = labels if image is None else image
        labels = labels.data
    if isinstance(image, str | os.PathLike):
        raise ValueError("image must be an array or an Image: read the file with ep.read")
    labels = as_array(labels)
    shape = tuple(labels.shape)
    if not 2 <= len(shape) <= 4 or labels.dtype.kind not in "biuf":
        raise ValueError(
            f"labels must be whole numbers on 2 to 4 axes, not {labels.dtype} of shape {shape}"
        )
    if not isinstance(image, Image):
        image = Image(labels if image is None else as_array(image))
    axes = _image_axes(check_axes(axes) if axes else image.axes, tuple(image.data.shape), shape)
    described = replace(image, axes=axes).calibrated(spacing, unit).checked()
    if spacing is not None and described.lacks_z_step:
        raise ValueError(
            f"labels of shape {shape} with axes {axes!r} are a volume, so spacing needs three "
            "numbers (z, y, x). If they are no volume, give the axes"
        )
    return labels, described


def _image_axes(given: str | None, shape: tuple[int, ...], label_shape: tuple[int, ...]) -> str:
    """``given`` may lack a channel axis that the image has, or have one that it lacks."""
    axes = given or "TZYX"[-len(label_shape) :]
    if len(axes) == len(label_shape) and "C" not in axes:
        places = [i for i in range(len(shape)) if shape[:i] + shape[i + 1 :] == label_shape]
        if len(places) > 1:
            raise ValueError(
                f"Several axes of an image of shape {shape} could be its channels: give axes"
            )
        if places:
            axes = axes[: places[0]] + "C" + axes[places[0] :]
    elif len(shape) == len(axes) - 1:
        axes = axes.replace("C", "")
    without_channels = tuple(side for side, axis in zip(shape, axes, strict=False) if axis != "C")
    if len(axes) != len(shape) or without_channels != label_shape:
        raise ValueError(
            f"labels of shape {label_shape} do not fit an image of shape {shape} with axes {axes!r}"
        )
    return axes
