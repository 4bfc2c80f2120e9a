"""Score floors on real images, when a folder of labelled sets is given with ``--data``."""

import numpy as np
import pytest

from benchmarks.flaws import FLAWS, agreement
from benchmarks.sets import cases, sets

IMAGES = 4  # of each set, evenly spread: all of them take too long
FLOORS = {}
MEAN_FLOOR = 0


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
