"""``measure`` and ``neighbours``: tables for any label image."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ..images.image import Image, as_array, check_axes
from ..runtime.arrays import Lazy
from ..runtime.progress import finish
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
        names = (
            (channel_names,) if isinstance(channel_names, str) else tuple(map(str, channel_names))
        )
        if not len(set(names)) == len(names) == described.sizes["C"]:
            raise ValueError(
                f"channel_names must be {described.sizes['C']} different names, not {names}"
            )
        described = replace(described, channel_names=names)
    return finish(region_table(labels, described, with_intensity=image is not None))


def neighbours(
    labels: Any,
    boundary: Any = None,
    *,
    axes: str | None = None,
    spacing: Sequence[float] | None = None,
    unit: str | None = None,
) -> pd.DataFrame:
    """One row for each pair of labels that touch, with the size of the pixel faces they share.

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
    return finish(neighbour_table(labels, described, boundary))


def _described(
    labels: Any, image: Any, axes: str | None, spacing: Any, unit: str | None
) -> tuple[Lazy, Image]:
    if isinstance(labels, Image):
        labels, image = labels.data, labels if image is None else image
    if isinstance(image, str | os.PathLike):
        raise ValueError("image must be an array or an Image: read the file with ep.read")
    labels = as_array(labels)
    shape = tuple(labels.shape)
    if not 2 <= len(shape) <= 4 or labels.dtype.kind not in "biuf":
        raise ValueError(
            f"labels must be whole numbers on 2 to 4 axes, not {labels.dtype} of shape {shape}"
        )
    known = (
        image if isinstance(image, Image) else Image(labels if image is None else as_array(image))
    )
    full = tuple(known.data.shape)
    axes = check_axes(axes) if axes else known.axes
    if axes is None or (len(axes) == len(shape) and "C" not in axes):
        axes = axes or "TZYX"[-len(shape) :]
        places = [i for i in range(len(full)) if full[:i] + full[i + 1 :] == shape]
        if len(places) > 1:
            raise ValueError(
                f"Several axes of an image of shape {full} could be its channels: give axes"
            )
        axes = axes[: places[0]] + "C" + axes[places[0] :] if places else axes
    elif len(full) == len(axes) - 1:
        axes = axes.replace("C", "")
    if (
        len(axes) != len(full)
        or tuple(n for n, axis in zip(full, axes, strict=True) if axis != "C") != shape
    ):
        raise ValueError(
            f"labels of shape {shape} do not fit an image of shape {full} with axes {axes!r}"
        )
    described = replace(known, axes=axes).calibrated(spacing, unit).checked()
    if spacing is not None and described.lacks_z_step:
        raise ValueError(
            f"labels of shape {shape} with axes {axes!r} are a volume, so spacing needs three "
            "numbers (z, y, x). If they are no volume, give the axes"
        )
    return labels, described
