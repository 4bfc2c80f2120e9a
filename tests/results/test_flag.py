"""The flag "poorly supported" marks the results that are poor, and only those."""

import numpy as np
import pytest
from scipy import ndimage

import napari_epartition as ep
from napari_epartition import samples
from scenes import agreement, make_discs, photograph


@pytest.mark.parametrize("make", [samples.nuclei, samples.tissue])
@pytest.mark.parametrize("one_per_seed", [False, True])
def test_a_good_result_is_not_flagged_with_or_without_seeds(make, one_per_seed):
    image, truth = make((200, 200))
    seeds = ndimage.center_of_mass(truth > 0, truth, np.unique(truth[truth > 0]))
    for options in ({}, {"seeds": seeds, "one_per_seed": one_per_seed}):
        result = ep.segment(image, **options)
        assert agreement(truth, result.labels) > 0.8
        assert not result.reports[0].is_poor


def test_a_result_that_is_mostly_wrong_is_flagged():
    image, truth = samples.tissue((256, 256))
    murky = image + np.random.default_rng(0).normal(0, 900, image.shape)
    result = ep.segment(murky, content="tissue", size=28)
    assert agreement(truth, result.labels) < 0.4
    assert "poorly supported" in result.warnings[0]
    assert result.measure()["poorly_supported"].all()


def test_an_empty_result_is_flagged_unless_the_image_is_blank():
    result = ep.segment(make_discs()[0], content="tissue", size=600)
    assert result.labels.max() == 0
    assert result.reports[0].is_poor
    assert "Nothing was found" in result.warnings[0]
    for blank in (photograph(np.zeros((200, 200))), np.zeros((200, 200))):
        assert not ep.segment(blank).warnings


def test_dropping_every_region_by_a_filter_is_no_poor_result(discs):
    result = ep.segment(discs, min_size=100)
    assert result.labels.max() == 0
    assert not result.warnings
