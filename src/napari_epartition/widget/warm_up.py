"""Load and compile what a run needs, while the user is still choosing an image."""

from __future__ import annotations

import numpy as np

from ..images.image import Image
from ..pipeline.fitting import fit
from ..pipeline.guides import Guides
from ..pipeline.run import run
from ..pipeline.settings import Settings
from ..runtime.progress import Steps


def warm_up() -> Steps[None]:
    # Noise taken as a boundary map gives the solver contested edges, so every kernel runs.
    noise = Image(np.random.default_rng(0).random((48, 48)))
    for content in ("auto", "boundaries"):
        result = yield from run(fit(noise, Settings(content=content), {}), Guides())
    yield from result.measuring()
