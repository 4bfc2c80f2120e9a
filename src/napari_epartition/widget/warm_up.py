"""Load and compile what a run needs, while the user is still choosing an image."""

import numpy as np

from ..corrections.correction import Correction
from ..images.image import Image
from ..planning.request import Request
from ..results import editing, tables
from ..results.making import run
from ..settings.options import Settings
from .private import compile_display


def warm_up() -> None:
    compile_display()
    # Noise taken as a boundary map gives the solver contested edges, so every kernel runs.
    noise = Image(np.random.default_rng(0).random((48, 48)))
    for content in ("auto", "boundaries"):
        made = run(Request.of(noise, Settings(content=content)))
    tables.regions(editing.replayed(made, [Correction.at(noise, "split", [(9, 9)], [(9, 10)])]))
    compile_display(many_colours=True)
