"""How often each kind of scene is painted, and at which sizes."""

import numpy as np

from . import bodies, electron, grains, hard_nuclei, nuclei, plants, thin, tissue, transmitted
from .scene import Scene
from .textures import Random

WEIGHTS = {
    nuclei.fluorescent: 6,
    nuclei.optical_section: 8,
    nuclei.stained: 1,
    transmitted.microbes: 2.5,
    transmitted.adherent: 2,
    transmitted.blank: 2,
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
    electron.neuropil: 4,
    grains.grains: 3.5,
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
