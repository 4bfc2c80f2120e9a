"""Scenes that mislead a choice of size, or a detector, each with no settings."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.segmentation import find_boundaries

import napari_epartition as ep
from napari_epartition import samples
from scenes import agreement, count, found, make_walls, photograph, scattered_discs, softly


def nearest_within(shape, centres, radius):
    """Labels of discs that may press on each other, and each pixel's distance from its centre."""
    distance, nearest = KDTree(centres).query(np.moveaxis(np.indices(shape), 0, -1))
    return (nearest + 1) * (distance <= radius), distance


def rods(shape, lengths, width, seed=0):
    rng = np.random.default_rng(seed)
    places = np.indices(shape).T.swapaxes(0, 1) @ [1, 1j]
    labels = np.zeros(shape, int)
    for number, length in enumerate(lengths, 1):
        while True:
            centre = complex(*rng.uniform(length / 2, np.array(shape) - length / 2))
            along = (places - centre) * np.exp(1j * rng.uniform(0, np.pi))
            distance = np.hypot((abs(along.real) - (length - width) / 2).clip(0), along.imag)
            if not labels[distance < width / 2 + 3].any():
                break
        labels[distance < width / 2] = number
    return labels


@pytest.mark.parametrize(
    "diameters",
    [
        [60] * 30 + [12] * 60,
        [100] * 6 + [10] * 60,
        [200] * 2 + [20] * 50,
        [100] * 7 + [10] * 14,
        [50] * 9 + [6] * 19,
    ],
)
def test_objects_whose_sizes_differ_up_to_tenfold_are_all_found(diameters):
    truth = scattered_discs((600, 600), diameters)
    labels = ep.segment(photograph(softly(truth > 0))).labels
    assert found(truth, labels) == count(labels) == len(diameters)


@pytest.mark.parametrize("size", [12, 60])
def test_a_second_look_finds_them_from_either_size_also_by_tiles(size):
    truth = scattered_discs((300, 300), [60] * 6 + [12] * 14)
    image = photograph(softly(truth > 0))
    for tile in (None, 160):
        labels = ep.segment(image, content="objects", size=size, tile=tile).labels
        assert found(truth, labels) == count(labels) == 20


def test_tissue_whose_cells_differ_tenfold():
    small = samples.tissue((420, 420), 16)[1]
    large = scattered_discs((420, 420), [160, 150], seed=1)
    truth = np.where(large > 0, large + small.max(), small)
    labels = ep.segment(photograph(softly(find_boundaries(truth)))).labels
    assert found(large, labels) == 2
    assert found(truth, labels) >= 0.85 * count(truth)


def test_dim_discs_beside_ones_forty_times_as_bright():
    truth = scattered_discs((300, 300), [24] * 30)
    signal = (truth > 0) * np.where(truth % 3 == 0, 8, 0.2)
    labels = ep.segment(photograph(softly(signal))).labels
    assert found(truth, labels) == count(labels) == 30


@pytest.mark.parametrize("seed", [0, 1])
def test_a_packed_colony_in_haze_is_nuclei(seed):
    rng = np.random.default_rng(seed)
    row, column = np.indices((19, 19)).reshape(2, -1) - 9
    lattice = 17 * np.c_[0.87 * row, column + row % 2 / 2]
    packed = lattice[np.argsort(np.hypot(*lattice.T))[:200]] + rng.normal(0, 1.2, (200, 2))
    sparse = 175 * np.exp(1j * np.linspace(0, 6, 20)).view(float).reshape(-1, 2)
    truth, distance = nearest_within((400, 400), 200 + np.r_[packed, sparse], 10)
    signal = (truth > 0) * rng.uniform(0.6, 1, 221)[truth] * (1 - 0.35 * (distance / 10) ** 2)
    result = ep.segment(photograph(softly(signal, 1) + 0.4 * softly(signal, 20)))
    assert result.settings.content == "objects"
    assert found(truth * (truth <= 200), result.labels) >= 180


def test_evenly_lit_nuclei_part_at_their_necks():
    rng = np.random.default_rng(0)
    middles = 60 * np.indices((4, 4)).reshape(2, -1).T + 38
    turn = rng.uniform(0, np.pi, 16)
    offsets = 10 * np.c_[np.cos(turn), np.sin(turn)]
    truth, _ = nearest_within((256, 256), np.r_[middles + offsets, middles - offsets], 13)
    assert agreement(truth, ep.segment(photograph(softly(truth > 0))).labels) >= 0.95


def test_filaments_among_short_rods_stay_whole():
    lengths = [*np.linspace(220, 120, 8), *np.linspace(45, 25, 50)]
    truth = rods((520, 520), lengths, 13)
    labels = ep.segment(photograph(softly(truth > 0, 1.2))).labels
    assert found(truth, labels, 0.8) == count(labels) == 58


def test_microcolonies_in_phase_contrast_give_single_cells():
    y, x = np.indices((360, 360))
    row = y // 8
    along = x + np.random.default_rng(0).integers(24, size=46)[row]
    is_cell = np.hypot((abs(along % 24 - 11.5) - 8).clip(0), y % 8 - 4) < 3.3
    cells = ndimage.label(is_cell)[0]
    colonies = scattered_discs(y.shape, [90] * 5) > 0
    is_inside = ndimage.mean(colonies, cells, range(cells.max() + 1)) > 0.7
    truth = cells * is_inside[cells]
    signal = 0.6 + 0.3 * softly(truth > 0, 6) - 0.5 * softly(truth > 0, 1)
    labels = ep.segment(photograph(signal)).labels
    assert agreement(truth, labels) >= 0.9


@pytest.mark.parametrize("glow", [0.25, 0.6])
def test_foci_do_not_win_the_choice_of_size(glow):
    truth = scattered_discs((600, 600), [110] * 8)
    foci = softly(np.random.default_rng(0).random(truth.shape) < 0.003, 2.5) * 50
    labels = ep.segment(photograph(softly((truth > 0) * (glow + foci), 1))).labels
    assert found(truth, labels) == count(labels) == 8


def test_cell_bodies_beside_their_nuclei_give_whole_cells():
    rng = np.random.default_rng(0)
    centres = 48 * np.indices((6, 6)).reshape(2, -1).T + 30 + rng.uniform(-7, 7, (36, 2))
    cells, distance = nearest_within((300, 300), centres, 24)
    body = (cells > 0) * rng.uniform(0.5, 1, 37)[cells] * (1 - distance / 50)
    image = np.stack([photograph(softly(body)), photograph(softly(distance < 10), seed=1)])
    result = ep.segment(image, axes="CYX")
    assert result.settings.content == "cells"
    assert found(cells, result.labels) == count(result.labels) == 36
    nuclei = ep.segment(image, axes="CYX", content="objects").labels
    assert found(cells * (distance < 10), nuclei) == count(nuclei) == 36


def test_a_regular_lattice_is_not_taken_for_empty():
    image, truth = make_walls(light=np.linspace(0.2, 1, 256))
    assert found(truth, ep.segment(image, content="tissue", size=38).labels) == 64


@pytest.mark.parametrize("levels", [1, 2])
def test_dim_tissue_beside_bright_is_not_taken_for_empty(levels):
    image, truth = samples.tissue((256, 1792), 22)
    image = (image - 140.0) * np.where(np.arange(1792) < 512, 1, 0.1)
    pyramid = (image.reshape(64, 4, -1, 4).mean((1, 3)),)[: levels - 1]
    result = ep.segment(ep.Image(image, levels=pyramid), tile=256)
    assert found(truth[:, 1024:], result.labels[:, 1024:]) > 0.8 * count(truth[:, 1024:])
