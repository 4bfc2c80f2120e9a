"""Drawn back onto the grid, the outlines give exactly the labels."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import roifile
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import points_in_poly

import napari_epartition as ep
from napari_epartition.results import writing
from napari_epartition.store.labels import Labels
from napari_epartition.store.stack import Stack
from scenes import cells_with_nuclei


def filled(rings, shape):
    y, x = np.indices(shape)
    centres = np.column_stack([x.ravel(), y.ravel()]) + 0.5
    return (sum(points_in_poly(centres, ring) for ring in rings) % 2 == 1).reshape(shape)


def covered(geometry, shape):
    area = shapely.geometry.shape(geometry)
    assert area.is_valid
    y, x = np.indices(shape)
    return shapely.contains_xy(area, x + 0.5, y + 0.5)


@given(st.integers(0, 999), st.floats(0, 1.5))
def test_ragged_labels_with_holes_and_pieces(tmp_path, seed, blur):
    noise = np.random.default_rng(seed).random((3, 2, 2, 14, 11))
    labels = ndimage.gaussian_filter(noise, blur, axes=(3, 4)).argmax(0).astype(np.int32) * 70_000
    stack = Stack(labels, "TZYX")
    plain = SimpleNamespace(
        image=ep.Image(labels, "TZYX"), labels=Labels([stack]), nucleus_mask=None
    )
    writing.save_rois(plain, tmp_path / "a.zip", overwrite=True)
    writing.save_geojson(plain, tmp_path / "a.geojson", overwrite=True)

    drawn = np.zeros_like(labels)
    for roi in roifile.roiread(tmp_path / "a.zip"):
        plane = drawn[roi.t_position - 1, roi.z_position - 1]
        plane += filled(roi.coordinates(multi=True), plane.shape) * int(roi.name.split("-")[-1])
    assert np.array_equal(drawn, labels)

    drawn[:] = 0
    for feature in json.loads((tmp_path / "a.geojson").read_text())["features"]:
        where = feature["geometry"].get("plane", {"t": 0, "z": 0})
        plane = drawn[where["t"], where["z"]]
        plane += covered(feature["geometry"], plane.shape) * int(feature["properties"]["name"])
    assert np.array_equal(drawn, labels)


@pytest.mark.parametrize("is_stored", [False, True])
def test_cells_have_their_nuclei_and_their_corrections(tmp_path, is_stored):
    image, cells, _ = cells_with_nuclei(1, empty_every=6)
    result = ep.segment(image, axes="CYX", out=tmp_path / "a.zarr" if is_stored else None)
    result = result.delete(np.argwhere(cells == 1).mean(0))
    result.save_geojson(tmp_path / "a.geojson")
    result.save_rois(tmp_path / "a.zip")
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    with_nucleus = [one for one in features if one["properties"]["objectType"] == "cell"]
    assert (len(features), len(with_nucleus), len(roifile.roiread(tmp_path / "a.zip"))) == (
        23,
        19,
        42,
    )
    drawn = sum(
        covered(one["nucleusGeometry"], cells.shape) * int(one["properties"]["name"])
        for one in with_nucleus
    )
    assert np.array_equal(drawn, np.asarray(result.nuclei))
    with pytest.raises(FileExistsError):
        result.save_rois(tmp_path / "a.zip")
