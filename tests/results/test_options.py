import numpy as np
import pytest

import napari_epartition as ep
from napari_epartition import samples
from scenes import (
    balls,
    count,
    found,
    is_connected,
    is_fresh,
    make_walls,
    photograph,
    same_partition,
)


@pytest.mark.parametrize(
    ("options", "cells"), [({"solver": "expansion"}, 54), ({"superpixels": False}, 64)]
)
def test_the_papers_solver_and_the_pixel_graph(discs, disc_labels, options, cells):
    """Expansion leaves a few cells joined: all four labels can be taken by their neighbours."""
    labels = ep.segment(discs, **options).labels
    assert found(disc_labels, labels) == count(labels) == 16
    image, truth = make_walls()
    assert found(truth, ep.segment(image, **options).labels) >= cells


def test_the_paper_as_published_colour_distance_between_pixels():
    truth = np.kron([[1, 2], [3, 4]], np.ones((16, 16), int))
    image = np.array(
        [[0, 0, 0], [200, 30, 30], [30, 200, 30], [30, 30, 200], [220, 220, 40]], np.uint8
    )[truth]
    assert same_partition(
        ep.segment(image, content="color", superpixels=False, solver="expansion").labels, truth
    )


def test_a_mask_bounds_the_regions_and_parts_those_it_cuts():
    image, _ = make_walls()
    mask = np.ones(image.shape, bool)
    mask[:, 128:], mask[15:17] = False, False
    labels = ep.segment(image, mask=mask).labels
    assert np.array_equal(labels > 0, mask)
    assert is_fresh(labels)
    assert labels.max() == 32 + 4
    assert not ep.segment(image, mask=np.zeros_like(mask)).labels.any()


def test_supplied_superpixels_are_joined_and_never_cut():
    image, truth = make_walls()
    y, x = np.indices(image.shape)
    blocks = (y // 8 * 32 + x // 8) * 1000 + 7
    assert same_partition(ep.segment(image, superpixels=blocks).labels, truth)


def test_granularity_orders_the_counts_and_the_slider_equals_a_fresh_run():
    image = samples.tissue((200, 200))[0] + np.random.default_rng(0).normal(0, 150, (200, 200))
    result = ep.segment(image)
    slid = [result.with_granularity(g) for g in (-1, -0.5, 0, 0.5)]
    counts = [one.labels.max() for one in slid]
    assert counts == sorted(counts)
    assert counts[0] < counts[2] <= counts[3]
    assert np.array_equal(slid[1].labels, ep.segment(image, granularity=-0.5).labels)
    assert slid[1].history == result.history


def test_filters_are_in_the_unit_of_the_spacing():
    truth = (
        balls((120, 200), [(60, 40)], 10)
        + 2 * balls((120, 200), [(60, 100)], 18)
        + 3 * balls((120, 200), [(60, 192)], 14)
    )

    def kept(**options):
        labels = ep.segment(photograph(truth > 0), spacing=(0.5, 0.5), **options).labels
        assert is_fresh(labels)
        return (labels[60, [40, 100, 192]] > 0).tolist()

    assert kept(min_size=11.5) == [False, True, True]
    assert kept(max_size=16) == [True, False, True]
    assert kept(drop_edge=True) == [True, True, False]


def test_growing_keeps_ids_and_stays_in_the_mask(discs):
    mask = np.ones(discs.shape, bool)
    mask[:, 48] = False
    plain = ep.segment(discs, mask=mask, spacing=(0.5, 0.5)).labels
    grown = ep.segment(discs, mask=mask, grow=3, spacing=(0.5, 0.5)).labels
    assert np.array_equal(grown[plain > 0], plain[plain > 0])
    assert np.count_nonzero(grown == plain[96, 96]) == pytest.approx(np.pi * 20**2, rel=0.06)
    assert not grown[:, 48:60].any()
    assert is_connected(grown)


@pytest.mark.parametrize("granularity", [-1, 0, 1])
def test_no_region_holds_two_seeds_and_no_seed_is_cut(granularity):
    image, _ = make_walls()
    seeds = balls(image.shape, [(10, 10), (22, 22), (80, 64), (112, 112), (113, 119)], 3) * 10
    labels = ep.segment(image, seeds=seeds, granularity=granularity).labels
    held = [np.unique(labels[seeds == seed]) for seed in range(10, 60, 10)]
    assert [len(ids) for ids in held] == [1] * 5
    assert count(np.concatenate(held)) == 5
    assert is_fresh(labels)


def test_one_cell_for_each_nucleus_with_its_id(discs):
    walls, cells = make_walls(every=64)
    nuclei = ep.segment(discs).labels * 3
    labels = ep.segment(walls, seeds=nuclei, one_per_seed=True).labels
    assert np.array_equal(labels[nuclei > 0], nuclei[nuclei > 0])
    assert found(cells, labels) == count(labels) == 16


def test_points_as_seeds_split_an_object_and_mark_one_that_is_not_there(discs):
    points = [(32, 26), (32, 38), (64, 64)]
    labels = ep.segment(discs, seeds=points, one_per_seed=True).labels
    assert [labels[p] for p in points] == [1, 2, 3]
    assert count(labels) == 3
    assert np.bincount(labels.ravel())[1:3].min() > 100
    assert ep.segment(discs, seeds=points).labels.max() == 18


def test_no_id_wraps_with_more_cells_than_sixteen_bits_hold():
    image, truth = make_walls(3120, 12)
    labels = ep.segment(image).labels
    assert labels.max() == found(truth, labels) == 67600


def test_a_progress_callback_that_raises_stops_the_run(discs):
    stages = []

    def stop_at_superpixels(event):
        stages.append(event.stage)
        if "superpixels" in event.stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ep.segment(discs, progress=stop_at_superpixels)
    assert "Finding contours" in stages
    assert "Labelling" not in stages
