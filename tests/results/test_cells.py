"""Whole cells with their nuclei."""

import numpy as np
import pandas as pd
import pytest
import tifffile
from scipy import ndimage

import napari_epartition as ep
from napari_epartition.cli.main import main
from scenes import (
    agreement,
    balls,
    cells_with_nuclei,
    count,
    is_connected,
    make_discs,
    make_walls,
    photograph,
)


@pytest.fixture(scope="module")
def scene():
    return cells_with_nuclei(2, empty_every=6)


@pytest.fixture(scope="module")
def result(scene):
    return ep.segment(scene[0], axes="CYX")


def lie_in_their_cells(result):
    nuclei = np.asarray(result.nuclei)
    return np.array_equal(nuclei[nuclei > 0], np.asarray(result.labels)[nuclei > 0])


def test_one_run_gives_cells_and_their_nuclei(scene, result):
    image, cells, nuclei = scene
    assert agreement(cells, result.labels) == agreement(nuclei, result.nuclei) == 1
    assert lie_in_their_cells(result)
    assert "nuclei of channel 1" in result.summary()
    table = result.measure()
    assert table["nuclei"].value_counts().to_dict() == {1: 20, 0: 4}
    assert table["has_nucleus"].tolist() == table["nucleus_intensity_mean_c0"].notna().tolist()
    assert (table["nucleus_area_pixels"] + table["cytoplasm_area_pixels"]).equals(
        table["area_pixels"]
    )
    first = table[table["has_nucleus"]].iloc[0]
    assert first["nucleus_intensity_mean_c0"] == pytest.approx(
        image[0][result.nuclei == first["label"]].mean()
    )
    assert np.array_equal(ep.segment(image, settings=result.settings).nuclei, result.nuclei)
    assert ep.segment(image[::-1], axes="CYX").settings.nuclei == 0


@pytest.mark.parametrize("ratio", [0.4, 1, 4])
def test_the_ratio_of_nucleus_to_cytoplasm(ratio):
    table = ep.segment(cells_with_nuclei(ratio, seed=1)[0], axes="CYX").measure()
    assert table["background_c0"][0] == pytest.approx(100, abs=1)
    assert table["nucleus_to_cytoplasm_c0"].to_numpy() == pytest.approx(ratio, rel=0.05)


def test_nuclei_alone_and_cells_alone(scene):
    image, cells, nuclei = scene
    alone = ep.segment(image, axes="CYX", content="objects", channel=1)
    assert (alone.nuclei, agreement(nuclei, alone.labels)) == (None, 1)
    alone = ep.segment(image, axes="CYX", nuclei="none")
    assert (alone.nuclei, agreement(cells, alone.labels)) == (None, 1)


def test_two_stains_of_the_same_nuclei_are_no_cells(discs):
    assert ep.segment(np.stack([discs, discs // 2]), axes="CYX").nuclei is None


def test_a_named_channel_is_taken(scene):
    image = ep.Image(scene[0], "CYX", channel_names=("GFP", "405"))
    assert count(ep.segment(image, nuclei="405").nuclei) == 20
    with pytest.raises(ValueError, match="no channel 'DAPI'"):
        ep.segment(image, nuclei="DAPI")
    with pytest.raises(ValueError, match="give grow"):
        ep.segment(scene[0][1], nuclei=0)


@pytest.mark.parametrize("with_seeds", [False, True])
def test_a_cell_without_a_nucleus_is_never_given_to_a_neighbour(with_seeds):
    walls, cells = make_walls(every=64)
    nuclei = make_discs()[1]
    nuclei[nuclei % 7 == 0] = 0
    if with_seeds:
        labels = ep.segment(walls, seeds=nuclei, one_per_seed=True).labels
        cells = cells * np.isin(cells, cells[nuclei > 0])
    else:
        result = ep.segment(np.stack([walls, photograph(nuclei > 0)]), axes="CYX")
        assert result.measure()["has_nucleus"].sum() == 14
        labels = result.labels
    assert agreement(cells, labels) == 1
    assert np.bincount(labels.ravel())[1:].max() < 1.1 * 64**2


def test_corrections_the_slider_and_filters_act_on_both(scene, result):
    image = np.stack([make_walls(every=64)[0], make_discs()[0]])
    tissue = ep.segment(image, axes="CYX")
    corrected = tissue.merge((32, 32), (32, 96)).delete((224, 224)).with_granularity(0.2)
    assert corrected.measure()["nuclei"].value_counts().to_dict() == {1: 13, 2: 1}
    assert lie_in_their_cells(corrected)
    assert count(ep.segment(image, axes="CYX", drop_edge=True).nuclei) == 4


def test_a_ring_around_each_nucleus_keeps_its_own_columns(discs, disc_labels):
    table = ep.segment(discs, grow=6).measure()
    assert table["nucleus_area_pixels"].to_numpy() == pytest.approx(np.pi * 14**2, rel=0.05)
    assert table["cytoplasm_area_pixels"].to_numpy() == pytest.approx(
        np.pi * (20**2 - 14**2), rel=0.06
    )
    assert (
        table["nucleus_intensity_mean"].min() > 950 > 130 > table["cytoplasm_intensity_mean"].max()
    )


@pytest.mark.parametrize("is_stored", [False, True])
def test_an_added_nucleus_gets_its_ring(discs, tmp_path, is_stored):
    discs = discs.copy()
    discs[:64, :64] = photograph(balls((64, 64), [(32, 32)], 9) > 0)
    out = tmp_path / "out.zarr" if is_stored else None
    result = ep.segment(discs, grow=6, min_size=22, out=out)
    assert len(result.measure()) == 15
    added = result.add((32, 32))
    added.save(tmp_path / "work.zarr")
    for again in (added, added.with_granularity(0.1), ep.load(tmp_path / "work.zarr")):
        row = again.measure().iloc[-1]
        assert row["nuclei"] == 1
        assert row["nucleus_area_pixels"] == pytest.approx(np.pi * 9**2, rel=0.1)
        assert row["area_pixels"] == pytest.approx(np.pi * 15**2, rel=0.1)
        assert np.asarray(again.nuclei)[32, 32] == row["label"]
    assert not np.asarray(result.nuclei)[:64, :64].any()


def test_rings_give_way_to_an_added_nucleus():
    large = balls((160, 160), [(80, 50), (80, 110), (25, 80), (135, 80)], 14)
    small = balls((160, 160), [(80, 80)], 9)
    image = photograph((large > 0) | (small > 0))
    result = ep.segment(image, grow=18, min_size=22)
    assert result.labels[80, 80]  # in a ring
    added = result.add((80, 80))
    for again in (added, added.with_granularity(0)):
        assert agreement(np.where(small, 5, large), again.nuclei) == 1
        assert again.measure()["nucleus_area_pixels"].iloc[-1] == pytest.approx(254, rel=0.1)
        assert again.labels[80, [65, 69, 91, 95]].tolist() == [2, 5, 5, 3]
        assert is_connected(again.labels)
        assert not again.dropped


def test_in_a_stored_movie_by_tiles(scene, result, tmp_path):
    movie = np.stack([scene[0]] * 2)
    stored = ep.segment(movie, axes="TCYX", tile=150, out=tmp_path / "a.zarr").with_granularity(0)
    assert agreement(result.nuclei, np.asarray(stored.nuclei[1])) == 1
    assert lie_in_their_cells(stored)
    ratios = stored.measure()["nucleus_to_cytoplasm_c0"].dropna()
    assert ratios.tolist() == pytest.approx([2] * 40, rel=0.05)


def test_in_a_volume():
    centres = [(24, y, x) for y in (26, 74) for x in (26, 74)]
    cells, nuclei = (balls((48, 100, 100), centres, radius) for radius in (20, 10))
    image = np.stack([photograph(0.4 * (cells > 0)), photograph(nuclei > 0, 1)])
    result = ep.segment(image, axes="CZYX", spacing=(1, 1, 1), unit="µm")
    assert agreement(cells, result.labels) == agreement(nuclei, result.nuclei) == 1
    assert result.measure()["nucleus_volume_um3"].to_numpy() == pytest.approx(4189, rel=0.15)


def test_a_folder_gets_nuclei_positives_and_outlines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, ratio in (("low", 0.5), ("high", 3)):
        tifffile.imwrite(
            f"{name}.tif", cells_with_nuclei(ratio)[0], imagej=True, metadata={"axes": "CYX"}
        )
    rule = "nucleus_to_cytoplasm_c0 > 1,5"
    assert main(["segment", ".", "--out", "out", "--positive", rule, "--rois", "--geojson"]) == 0
    images = pd.read_csv("out/images.csv")
    assert images[["count", "positive_count", "positive_share"]].to_numpy().tolist() == [
        [24, 24, 1],
        [24, 0, 0],
    ]
    assert ep.Settings.load("out/settings.toml").nuclei == 1
    nuclei, labels = (tifffile.imread(f"out/low_{name}.tif") for name in ("nuclei", "labels"))
    assert np.array_equal(ndimage.maximum(nuclei, labels, range(1, 25)), range(1, 25))
    assert (tmp_path / "out/low_rois.zip").exists()
    assert (tmp_path / "out/low_outlines.geojson").exists()


def test_a_rule_for_a_column_that_is_not_there(discs):
    with pytest.raises(ValueError, match="did you mean 'intensity_mean'"):
        ep.segment(discs, positive="intensity_mean_c1 > 3").measure()


def test_cells_dropped_at_the_edge_are_still_neighbours():
    image, _ = ep.samples.tissue((300, 300))
    every = ep.segment(image).measure()
    for options in ({}, {"tile": 128}):
        kept = ep.segment(image, drop_edge=True, **options).measure()
        assert kept["neighbours"].mean() == pytest.approx(
            every["neighbours"][~every["touches_edge"]].mean(), abs=0.02
        )


def test_a_margin_is_neither_background_nor_inside_the_field(discs):
    table = ep.segment(np.pad(discs[24:], ((300, 0), (0, 0)))).measure()
    assert table["background"][0] == pytest.approx(100, abs=1)
    assert table["touches_edge"].sum() == 4
