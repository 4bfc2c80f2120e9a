"""The threshold that "positive" starts from."""

import numpy as np
import pandas as pd
import pytest

from napari_epartition.widget.state.measuring import Measured


def first_positives(values):
    table = pd.DataFrame({"intensity": np.array(values, float)})
    return Measured(table).first_gate("intensity").positives(table).sum()


@pytest.mark.parametrize("seed", range(8))
def test_it_lies_between_two_narrow_humps(seed):
    values = np.random.default_rng(seed).normal([[400], [900]], 0.5, (2, 35))
    assert first_positives(values.ravel()) == 35


@pytest.mark.parametrize(
    ("values", "count"), [([], 0), ([np.nan], 0), ([3.14159] * 3, 0), ([0, 1, 1, np.nan], 2)]
)
def test_few_values(values, count):
    assert first_positives(values) == count
