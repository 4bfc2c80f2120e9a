"""``segment``: the pipeline, for scripts."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..corrections.correction import Correction
from ..images.image import Image, as_array
from ..runtime.monitor import Progress, watching
from .fitting import fit
from .guides import Guides
from .result import Result
from .run import run
from .settings import Settings


def segment(
    image: Any,
    *,
    settings: Settings | str | os.PathLike[str] | None = None,
    superpixels: Any = None,
    mask: Any = None,
    seeds: Any = None,
    corrections: Sequence[Correction] | str | os.PathLike[str] = (),
    out: str | os.PathLike[str] | None = None,
    progress: Callable[[Progress], object] | None = None,
    **options: Any,
) -> Result:
    """Find every cell or nucleus in an image.

    Parameters
    ----------
    image : array, Image or path
        A numpy, dask or zarr array of 2 to 5 axes, the levels of a multiscale image, or a file.
    settings : Settings or path, optional
        Such as an earlier result's. The other keywords overrule them.
    superpixels : bool or array of int, optional
        False decides on every pixel. A label image is used in place of the watershed.
    mask : array, optional
        Regions are found only where it is not 0.
    seeds : array of int, or (n, ndim) positions, optional
        No region holds two seeds, and no seed is cut through.
    corrections : sequence or path, optional
        An earlier result's ``corrections``, or a file of them.
    out : path, optional
        A new OME-Zarr store for the labels, which are then a lazy array.
    progress : callable, optional
        Gets each stage's ``stage``, ``done`` and ``total``. If it raises, the work stops.
    **options
        Any of the `Settings`: ``axes``, ``spacing``, ``unit``, ``channel``, ``content``,
        ``size``, ``granularity``, ``solver``, ``tile`` and the rest.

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
    if isinstance(image, str | os.PathLike):
        from ..images.read import read

        image = read(image)
    elif not isinstance(image, Image):
        image = Image(as_array(image))
    if isinstance(superpixels, bool | np.bool_):
        options["superpixels"], superpixels = superpixels, None
    if isinstance(settings, str | os.PathLike):
        settings = Settings.load(settings)
    elif not isinstance(settings, Settings | None):
        raise TypeError(
            f"settings must be a Settings or a file's path, not {type(settings).__name__}"
        )
    fitted = fit(
        image,
        settings or Settings(),
        {name: value for name, value in options.items() if value is not None},
    )
    if isinstance(corrections, str | os.PathLike):
        from ..corrections.store import load_corrections

        corrections = load_corrections(corrections, fitted.image)
    guides = Guides.of(fitted.image, mask, superpixels, seeds)
    with watching(progress):
        return run(fitted, guides, corrections, None if out is None else Path(out))
