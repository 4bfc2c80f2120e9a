"""Load and compile what a run needs, while the user is still choosing an image."""

from __future__ import annotations

import numpy as np

from ..images.image import Image
from ..pipeline.fitting import fit
from ..pipeline.guides import Guides
from ..pipeline.run import run
from ..pipeline.settings import Settings


def compile_display() -> None:
    """napari compiles a kernel when it first shows 32-bit labels, which stalls the window for a
    second. It is only compiled here: to run a parallel kernel off the window's thread is unsafe.
    """
    from napari.utils.colormaps import _accelerated_cmap
    from numba import types

    loop = getattr(_accelerated_cmap, "_zero_preserving_modulo_inner_loop", None)
    if hasattr(loop, "compile"):
        for ndim in (1, 2):
            labels, colours = (types.Array(kind, ndim, "C") for kind in (types.int32, types.uint8))
            loop.compile((labels, types.int64, types.int64, colours))  # type: ignore[union-attr]


def warm_up() -> None:
    compile_display()
    # Noise taken as a boundary map gives the solver contested edges, so every kernel runs.
    noise = Image(np.random.default_rng(0).random((48, 48)))
    for content in ("auto", "boundaries"):
        result = run(fit(noise, Settings(content=content), {}), Guides())
    result.measuring()
