"""``segment``: a run, for scripts."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Never

import numpy as np

from ..corrections.correction import Correction
from ..corrections.file import load_corrections
from ..formats.read import read
from ..images.image import Image, as_array
from ..models.model import Model
from ..planning.guides import Guides
from ..planning.request import Request
from ..runtime.monitor import Monitor, watching
from ..settings.options import OPTIONS, Settings
from .making import run
from .result import Result

Content = Literal["auto", "objects", "cells", "tissue", "color", "boundaries"]


def segment(
    image: Any,
    *,
    content: Content | None = None,
    size: float | None = None,
    granularity: float | None = None,
    channel: int | str | Sequence[int | str] | None = None,
    nuclei: int | str | None = None,
    nucleus_size: float | None = None,
    axes: str | None = None,
    spacing: Sequence[float] | None = None,
    unit: str | None = None,
    min_size: float | None = None,
    max_size: float | None = None,
    drop_edge: bool | None = None,
    grow: float | None = None,
    positive: str | None = None,
    mask: Any = None,
    seeds: Any = None,
    one_per_seed: bool | None = None,
    superpixels: Any = None,
    solver: Literal["fast", "expansion"] | None = None,
    tile: int | None = None,
    model: Model | str | os.PathLike[str] | None = None,
    settings: Settings | str | os.PathLike[str] | None = None,
    corrections: Sequence[Correction] | str | os.PathLike[str] = (),
    out: str | os.PathLike[str] | None = None,
    progress: Monitor | None = None,
    **unknown: Never,
) -> Result:
    """Find every cell or nucleus in an image.

    A keyword that is left out takes its value from ``settings``, or else from the image. Lengths
    are in ``unit``, or in pixels where the image has no spacing.

    Parameters
    ----------
    image : array, Image or path
        A numpy, dask or zarr array of 2 to 5 axes, the levels of a multiscale image, or a file.
    content : {"auto", "objects", "cells", "tissue", "color", "boundaries"}
        Objects on a background, whole cells, tissue that fills the field, regions of like colour,
        or another tool's map of borders. "auto" chooses among the first three.
    size : float
        The diameter of a typical object.
    granularity : float
        From -1 for fewer regions to 1 for more.
    channel : int, str or a list of them
        The channels to segment, by number from 0 or by name. All are measured either way.
    nuclei : int, str or "none"
        The channel that shows the nuclei of whole cells. They come as ``result.nuclei``.
    nucleus_size : float
        The diameter of a typical one of those.
    axes : str
        A letter of "TCZYX" for each axis of the image.
    spacing : (y, x) or (z, y, x)
        The size of a pixel.
    unit : str
        Such as "µm", "nm" or "pixel".
    min_size, max_size : float
        Drop objects whose equivalent diameter is below or above this.
    drop_edge : bool
        Drop objects that the image's edge cuts off.
    grow : float
        Grow each object by this distance, under the same id.
    positive : str
        A rule such as "intensity_mean > 300", which adds the column ``positive`` to the table.
    mask : array
        Regions are found only where it is not 0.
    seeds : array of int, or (n, ndim) positions
        No region holds two seeds, and no seed is cut through.
    one_per_seed : bool
        Make one region for each seed, with its id, and leave out cells without one.
    superpixels : bool or array of int
        False decides on every pixel. A label image is used in place of the watershed.
    solver : {"fast", "expansion"}
        "expansion" is the published algorithm, for small images.
    tile : int
        The side of a tile in pixels. Large images are tiled by themselves.
    model : Model or path
        From `learn`. It brings its content and size.
    settings : Settings or path
        Such as an earlier result's.
    corrections : sequence or path
        An earlier result's ``corrections``, or a file of them.
    out : path
        A new OME-Zarr store for the labels, which are then a lazy array.
    progress : callable
        Gets events with ``stage``, ``done`` and ``total``. If it raises, the work stops.

    Returns
    -------
    Result
        Its ``labels`` have the image's shape without the channel axis, and 0 is background.

    Examples
    --------
    >>> import numpy as np
    >>> y, x = np.mgrid[:96, :96]
    >>> discs = np.hypot(y % 48 - 24, x % 48 - 24) < 12
    >>> int(segment(discs).labels.max())
    4
    """
    given = {name: value for name, value in locals().items() if value is not None}
    # An unknown keyword goes along, to be refused with the name that was probably meant.
    keywords = {name: given[name] for name in OPTIONS if name in given} | unknown
    if isinstance(superpixels, bool | np.bool_):
        superpixels = None
    else:
        keywords.pop("superpixels", None)

    request = Request.of(as_image(image), as_settings(settings), keywords)
    guides = Guides.of(request.image, mask, superpixels, seeds)
    if isinstance(corrections, str | os.PathLike):
        corrections = load_corrections(corrections, request.image)
    with watching(progress):
        return Result(run(request, guides, corrections, None if out is None else Path(out)))


def as_image(image: Any) -> Image:
    if isinstance(image, str | os.PathLike):
        return read(image)
    return image if isinstance(image, Image) else Image(as_array(image))


def as_labels(given: Any, image: Image) -> Any:
    """A file's own order of axes is turned into the image's."""
    if not isinstance(given, str | os.PathLike | Image):
        return given
    labels = as_image(given)
    if labels.axes in (None, image.label_axes) or sorted(labels.axis_letters) != sorted(
        image.label_axes
    ):
        return labels.data
    import dask.array

    order = [labels.axis_letters.index(axis) for axis in image.label_axes]
    is_lazy = not isinstance(labels.data, np.ndarray)
    return (dask.array.asarray(labels.data) if is_lazy else labels.data).transpose(order)


def as_settings(settings: Settings | str | os.PathLike[str] | None) -> Settings:
    if isinstance(settings, str | os.PathLike):
        return Settings.load(settings)
    if not isinstance(settings, Settings | None):
        kind = type(settings).__name__
        raise TypeError(f"settings must be a Settings or a file's path, not {kind}")
    return settings or Settings()


def load(
    path: str | os.PathLike[str],
    *,
    image: str | os.PathLike[str] | None = None,
    progress: Monitor | None = None,
) -> Result:
    """Open what `Result.save` or the widget saved. The labels are exactly the saved ones.

    Parameters
    ----------
    path : path
    image : path, optional
        Where the image's file is now, if it has moved without the work.
    progress : callable, optional
        As for `segment`.
    """
    from . import work  # zarr takes long to import

    with watching(progress):
        return Result(work.load(Path(path), None if image is None else Path(image)))
