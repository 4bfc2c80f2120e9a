"""How often each kind of scene is painted, and at which sizes."""

from __future__ import annotations

import numpy as np

from . import bodies, hard_nuclei, objects, plants, thin, tissue
from .scene import Scene
from .textures import Random

WEIGHTS = {
    objects.nuclei: 6,
    objects.sections: 8,
    objects.stained: 1,
    objects.microbes: 2.5,
    objects.adherent: 2,
    objects.blank: 2,
    hard_nuclei.two_sizes: 6,
    hard_nuclei.colony: 3,
    hard_nuclei.speckled: 6,
    hard_nuclei.dim_beside_bright: 2.5,
    hard_nuclei.deep_in_tissue: 5,
    bodies.cultured: 9,
    bodies.surface_marked: 4.5,
    bodies.multiplexed: 5,
    bodies.quantitative_phase: 2.5,
    thin.filaments: 3,
    thin.microcolony: 3.5,
    thin.branched: 1.5,
    thin.live_culture: 9,
    plants.plant_section: 5,
    tissue.membranes: 8,
    tissue.electron: 4,
    tissue.grains: 3.5,
}
WORKING_SIZES = (14, 38)  # pixels
LARGE_SIZES = (42, 220)  # too large for the detector, which must learn to say so
LARGE_SHARE = 0.11
# What these hold looks like objects of its own when it is seen from too near.
LARGE_SHARES = {hard_nuclei.speckled: 0.5, bodies.cultured: 0.2}


def paint(random: Random) -> Scene:
    weights = np.array(list(WEIGHTS.values()))
    painter = list(WEIGHTS)[random.rng.choice(len(weights), p=weights / weights.sum())]
    is_large = random.chance(LARGE_SHARES.get(painter, LARGE_SHARE))
    return painter(random, random.log_uniform(*(LARGE_SIZES if is_large else WORKING_SIZES)))
