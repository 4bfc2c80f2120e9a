import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import regionprops_table

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.measurements import table as tables
from scenes import balls

SHARED = ["solidity", "intensity_mean", "intensity_std", "intensity_min", "intensity_max"]


@given(st.integers(0, 999), st.tuples(st.integers(2, 30), st.integers(2, 30)), st.floats(0, 2))
def test_ragged_labels_agree_with_regionprops(seed, shape, blur):
    rng = np.random.default_rng(seed)
    labels = ndimage.gaussian_filter(rng.random((6, *shape)), (0, blur, blur)).argmax(0) * 50
    labels[0, 0], image = 1, rng.normal(1000, 5, shape)
    names = {name: name for name in ("label", "eccentricity", *SHARED)}
    names |= {"area": "area_um2"}
    names |= {"centroid-0": "centroid_y_um", "centroid-1": "centroid_x_um"}
    names |= {"axis_major_length": "axis_major_um", "axis_minor_length": "axis_minor_um"}
    expected = regionprops_table(
        labels, image, {name.partition("-")[0] for name in names}, spacing=(0.5, 0.5)
    )
    table = ep.measure(labels, image, spacing=(0.5, 0.5), unit="µm")
    for theirs, ours in names.items():
        assert table[ours].to_numpy() == pytest.approx(expected[theirs], abs=1e-5), ours


def test_anisotropic_volumes_agree_with_regionprops():
    image, labels = samples.tissue((20, 40, 40), 16)
    labels[np.bincount(labels.ravel())[labels] < 400] = 0
    names = {
        "area": "volume_nm3",
        "axis_major_length": "axis_major_nm",
        "axis_minor_length": "axis_minor_nm",
    }
    expected = regionprops_table(labels, image, [*names, *SHARED], spacing=(2, 0.5, 0.7))
    table = ep.measure(labels, image, spacing=(2, 0.5, 0.7), unit="nm")
    for name in expected:
        assert table[names.get(name, name)].to_numpy() == pytest.approx(expected[name], rel=1e-5), (
            name
        )


@pytest.mark.parametrize("spacing", [(1, 1, 1), (2, 0.5, 0.5), (1, 0.5)])
def test_the_outline_of_a_ball(spacing):
    shape = (50 / np.array(spacing)).astype(int)
    table = ep.measure(balls(shape, [25.2], 20, np.array(spacing)), spacing=spacing, unit="µm")
    expected = (
        {"surface_um2": 4 * np.pi * 20**2}
        if len(spacing) == 3
        else {"perimeter_um": 2 * np.pi * 20}
    )
    assert table[list(expected)].iloc[0].to_dict() == pytest.approx(expected, rel=0.08)


@given(st.floats(20, 60), st.floats(0, np.pi / 3), st.floats(0, 1))
def test_perimeters_of_discs_and_hexagons(radius, angle, shift):
    y, x = np.mgrid[-70:70, -70:70] + np.reshape([shift, 0.3], (2, 1, 1))
    normals = angle + np.arange(6) * np.pi / 3
    reach = np.max([y * np.sin(normal) + x * np.cos(normal) for normal in normals], 0)
    for inside, form_factor in ((np.hypot(y, x) < radius, 1), (reach < radius * 0.75**0.5, 0.907)):
        (region,) = ep.measure(inside).itertuples()
        expected = np.sqrt(4 * np.pi * region.area_pixels / form_factor)
        assert region.perimeter_pixels == pytest.approx(expected, rel=0.015)


def test_columns_state_their_units():
    square, block = np.pad(np.ones((20, 20), int), 2), np.pad(np.ones((10, 20, 20), int), 2)
    assert ep.measure(square, spacing=(0.5, 0.5), unit="micron")["area_um2"].item() == 100
    assert ep.measure(block, spacing=(2, 0.5, 0.5), unit="µm")["volume_um3"].item() == 2000
    assert ep.measure(square)["area_pixels"].item() == 400
    assert ep.measure(block)["volume_voxels"].item() == 4000


def test_every_id_has_its_row_however_large():
    assert ep.measure(np.arange(1, 70001).reshape(250, 280))["label"].tolist() == list(
        range(1, 70001)
    )
    table = ep.measure(np.array([[2**62 + 1, 2**62 + 1, 2**62, 0]], np.uint64))
    assert table[["label", "neighbours"]].to_numpy().tolist() == [[2**62, 1], [2**62 + 1, 1]]
    assert list(ep.measure(np.zeros((4, 4), int), np.zeros((4, 4)))) == list(
        ep.measure(np.eye(4, dtype=int), np.eye(4))
    )


def test_neighbours_edges_and_channels():
    labels = np.array([[0, 0, 0, 0], [0, 1, 2, 2], [0, 7, 7, 0], [0, 0, 0, 0]])
    image = np.stack([labels * 10, labels * -1], -1)
    table = ep.measure(labels, image, channel_names=["DAPI", "GFP"])
    assert table["touches_edge"].tolist() == [False, True, False]
    assert table["neighbours"].tolist() == [2, 2, 2]
    assert table[["intensity_sum_DAPI", "intensity_min_GFP"]].to_numpy().tolist() == [
        [10, -1],
        [40, -2],
        [140, -7],
    ]
    pairs = ep.neighbours(labels, labels / 8, spacing=(2, 3), unit="µm")
    assert pairs.to_numpy().tolist() == [
        [0, 1, 2, 2, 0.25],
        [0, 1, 7, 3, 0.875],
        [0, 2, 7, 3, 0.875],
    ]


@pytest.mark.parametrize("spacing", [(1, 1), (1, 2)])
@pytest.mark.parametrize("degrees", range(0, 180, 15))
def test_a_border_has_its_true_length_at_any_angle(degrees, spacing):
    y, x = (np.indices((130, 130)).T * spacing - 62.3).T
    angle = np.radians(degrees)
    side = y * np.cos(angle) + x * np.sin(angle) > 0
    labels = (1 + side) * (np.hypot(y, x) < 60)
    length = ep.neighbours(labels, spacing=spacing, unit="µm")["border_length_um"]
    assert length.item() == pytest.approx(120, rel=0.03)


@pytest.mark.parametrize(("ndim", "expected"), [(2, 2 * np.pi * 20), (3, 4 * np.pi * 20**2)])
def test_a_round_border_has_its_true_size(ndim, expected):
    labels = 1 + (np.linalg.norm(np.indices((50,) * ndim) - 24.3, axis=0) < 20)
    size = ep.neighbours(labels).filter(like="border_").squeeze()
    assert size == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("shape", [(70, 90), (20, 30, 40)])
def test_regions_that_span_blocks_are_measured_as_whole(monkeypatch, shape):
    image, labels = samples.tissue(shape, 20)
    monkeypatch.setattr(tables, "LAZY_BLOCK", {2: (1, 17, 23), 3: (7, 11, 13)})
    lazy = da.from_array(labels, 16)
    pd.testing.assert_frame_equal(ep.measure(lazy, image), ep.measure(labels, image), atol=1e-5)
    pd.testing.assert_frame_equal(ep.neighbours(lazy, image), ep.neighbours(labels, image))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.full((3, 3), -1),), "whole numbers"),
        ((np.full((3, 3), 0.5),), "whole numbers"),
        ((np.ones((3, 3), int), np.ones((3, 4))), "do not fit"),
        ((np.ones((3, 3), int), np.ones((3, 3, 3))), "give axes"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        ep.measure(*arguments)
