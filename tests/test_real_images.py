"""Score floors on real images, when a folder of labelled sets is given with ``--data``."""

import numpy as np
import pytest

from benchmarks.flaws import FLAWS, agreement
from benchmarks.sets import cases, sets

IMAGES = 4  # of each set, evenly spread: all of them take too long
# On those images: 0.03 below what was measured, and 0.05 for one or two images.
FLOORS = {
    "dsb2018_fluo": 0.81,
    "dsb2018_histology": 0.62,
    "cornea_alizarine": 0.96,
    "zo1_hipsc_dlite": 0.97,
    "epithelium_sugimura": 0.93,
    "isbi2012": 0.78,
    "fibsem_gala_3d": 0.78,
    "snemi_mini_3d": 0.46,
    "plantseg_ovule_3d": 0.6,
    "plantseg_nuclei_3d": 0.74,
    "stardist_synthetic_3d": 0.63,
    "phase_usiigaci": 0.74,
    "grains_mlography": 0.3,
    "coelho_3t3": 0.84,
    "vicar_qpi": 0.68,
    "sartorius_phase": 0.02,
    "cellpose_cyto": 0.58,
    "omnipose_bacteria": 0.64,
    "tcells_fong": 0.35,
    "vectra_impartial": 0.48,
    "particles_emps": 0.78,
    "embryo_bbbc050_test_3d": 0.97,
    "gland_orzzet_3d": 0.49,
}
MEAN_FLOOR = 0.69


@pytest.fixture(scope="module")
def data(request):
    return request.config.getoption("--data", skip=True)


@pytest.fixture(scope="module")
def runs(data):
    """For each set that has a floor: its images, each with its result and its score."""
    found = {}
    for name in FLOORS.keys() & sets(data).keys():
        every = cases(data, name)
        results = [(case, case.segment()) for case in every[:: -(-len(every) // IMAGES)]]
        found[name] = [(case, result, case.score(result.labels)) for case, result in results]
    return found


def runs_of(runs, name):
    if name not in runs:
        pytest.skip(f"the folder has no set {name}")
    return runs[name]


def mean_score(runs, name):
    return np.mean([score for *_, score in runs_of(runs, name)])


@pytest.mark.parametrize("name", FLOORS)
def test_each_set_holds_its_floor(runs, name):
    assert mean_score(runs, name) >= FLOORS[name]


def test_the_mean_holds_its_floor(runs):
    assert np.mean([mean_score(runs, name) for name in FLOORS]) >= MEAN_FLOOR


def test_the_flag_marks_poor_results_and_spares_good_ones(runs):
    every = [run for name in FLOORS for run in runs_of(runs, name)]
    poor = [result.reports[0].is_poor for _, result, score in every if score < 0.4]
    good = [result.reports[0].is_poor for _, result, score in every if score > 0.8]
    assert np.mean(poor) >= 0.8
    assert np.mean(good) <= 0.1


@pytest.mark.parametrize("flaw", FLAWS)
@pytest.mark.parametrize("name", ["dsb2018_fluo", "coelho_3t3", "epithelium_sugimura"])
def test_a_flaw_changes_few_labels(runs, name, flaw):
    case, result, _ = runs_of(runs, name)[0]
    assert agreement(case, result.labels, FLAWS[flaw]) >= 0.9
